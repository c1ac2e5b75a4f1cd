"""The Blender data that shows a pose: constraints, delta transforms, bones and points."""
