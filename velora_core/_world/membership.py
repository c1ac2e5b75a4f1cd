"""Puts bodies and loose colliders into a world's registries, and takes them out again."""

from reprlib import repr as brief

from .._errors import InvalidWorldError
from .body import RigidBody
from .character import CharacterController
from .collider import Collider, require_unattached
from .context import WorldContext
from .handle import handle_of


def add_body(context: WorldContext, body: RigidBody) -> None:
    handle = handle_of(body)
    if handle.context:
        raise InvalidWorldError(f"{body!r} is already in a world")
    context.ids.require_unused((body, *handle.colliders))
    context.validate_body(body)
    insert_body(context, body)


def insert_body(context: WorldContext, body: RigidBody) -> None:
    """The caller has checked that the world can take it."""
    handle = handle_of(body)
    if handle.character:
        handle_of(handle.character).set_up_axis(context.world.up)
        context.characters[handle.character] = None
    handle.enter(context)
    context.ids.register((body, *handle.colliders))
    context.bodies[body] = context.body_arrays = None
    handle.order = context.bodies_added = context.bodies_added + 1
    context.events.subscribe(body)
    if body.behaviors:
        context.behaviors.update_body(body, body.behaviors)
        context.hooks.update_body(body)


def add_loose_collider(context: WorldContext, collider: Collider) -> None:
    require_unattached(collider)
    context.ids.require_unused([collider])
    context.validate_loose_collider(collider)
    body = context.loose_colliders[collider] = RigidBody(collider=collider, static=True)
    handle_of(body).is_hidden, handle_of(collider).removed_from = True, None
    handle_of(body).enter(context)
    context.ids.register([collider])
    context.events.subscribe(body)


def body_for(context: WorldContext, item: object) -> RigidBody:
    """A body itself, a character's body, or the hidden body of a loose collider."""
    if isinstance(item, CharacterController):
        item = item.body
    if isinstance(item, RigidBody) and item in context.bodies:
        return item
    if isinstance(item, Collider) and item in context.loose_colliders:
        return context.loose_colliders[item]
    raise InvalidWorldError(f"{brief(item)} is not a body or a loose collider of this world")


def remove_body(context: WorldContext, item: RigidBody | Collider) -> None:
    """Remove a body or a loose collider, with its joints, behaviours, fields and tracks."""
    body = body_for(context, item)
    handle = handle_of(body)
    context.simulation.require_idle()
    for joint in context.joints.of(body):
        context.joints.remove(joint)
    context.exclusions.withdraw_requests(body)
    context.behaviors.remove_body(body)
    for collider in handle.colliders:
        context.events.unsubscribe(collider)
    handle.leave(context)
    context.ids.release(handle.colliders)
    if isinstance(item, Collider):
        del context.loose_colliders[item]
        handle_of(item).parent, handle_of(item).removed_from = None, context.events.state
        return
    del context.bodies[body]
    context.body_arrays = None
    if handle.character:
        del context.characters[handle.character]
    context.ids.release([body])
    context.events.unsubscribe_moves(body)
    context.hooks.bodies.pop(body, None)
