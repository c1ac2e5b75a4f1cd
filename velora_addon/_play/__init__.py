"""Play mode, in three layers.

`loop`, `walking` and `driving` are the game and do not use bpy. `play_session` shows a game in a
scene and needs no window. `window` adds the viewport and the input.
"""
