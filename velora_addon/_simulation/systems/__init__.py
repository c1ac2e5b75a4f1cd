"""The systems that the driver runs around each step. `base` has their interface."""
