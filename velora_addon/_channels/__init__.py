"""Access to the two things that poses are written to: delta transforms and F-curves."""
