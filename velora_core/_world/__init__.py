"""The world and what it holds: colliders, bodies, characters and the base class of joints.

They share a package because their public signatures name each other (`collider.body`,
`body.world`). Those references back up are imported for type checking only.
"""
