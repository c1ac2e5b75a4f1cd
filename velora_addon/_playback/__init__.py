"""The live preview: what happens on a frame change, an edit, a save or a render."""
