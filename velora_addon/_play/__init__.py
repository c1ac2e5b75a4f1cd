"""Play mode, in three layers: `game` has no bpy, `run` has no window, and `window` has both."""
