"""Reads every object that has a Role, and the settings of hulls and vehicles."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ..._channels import rest
from ..._model.behaviors import Behaviors, Hull, Vehicle
from ..._model.description import Body, Description
from ..._model.problems import UnusableError
from ..._settings.behaviors import FOILS
from ..._settings.body import body_settings, body_type, has_settings, role_of
from ..._settings.members import group_of, is_vehicle
from ..animation.motion import sample, sample_moving
from ..animation.temporary_scene import temporary_scene
from ..geometry.models import ModelReader, instances_of
from .foils import read_foil, read_wind
from .roles import RoleReader, carrier_of
from .vehicles import read_vehicle
from .water import read_water, without_overlaps

_Found = TypeVar("_Found")


def with_behaviors(
    scene: Any, description: Description, with_animation: bool, is_level: bool
) -> Description:
    """Return the description with its water, wind, foils and vehicles added."""
    if not (objects := _behavior_objects(scene)):
        return description
    environment, bodies = description.environment, {body.key: body for body in description.bodies}
    with rest.at_rest(scene.objects):
        motions = sample_moving(scene, objects, environment.clock) if with_animation else {}
        instances = instances_of(scene, objects, [], environment.clock.first_frame)
        with temporary_scene(scene, objects) as temporary:
            motions = sample(temporary, objects, [environment.clock.first_frame]) | motions
            models = ModelReader(temporary.depsgraph, instances, {})
            reader = RoleReader(
                scene, environment, models, motions, bodies, with_animation, is_level
            )
            behaviors, wheels = _read_behaviors(reader, objects)
    problems = [*description.problems, *reader.problems]
    return replace(
        description, bodies=[*description.bodies, *wheels], problems=problems, behaviors=behaviors
    )


def _behavior_objects(scene: Any) -> list[Any]:
    return [
        obj
        for obj in scene.objects
        if has_settings(obj) and (body_settings(obj).role != "NONE" or is_vehicle(obj))
    ]


def _read_behaviors(reader: RoleReader, objects: list[Any]) -> tuple[Behaviors, list[Body]]:
    """Return the scene's behaviours, and a placeholder body for each wheel."""

    def each(objects: Iterable[Any], read: Callable[[Any], _Found]) -> Iterator[_Found]:
        for obj in objects:
            try:
                yield read(obj)
            except UnusableError as error:
                loss = "Its Role" if body_type(obj) == "NONE" else "That group of settings"
                reader.report("ERROR", obj, f"{error.cause} {loss} is ignored.", error.fix)

    def with_role(*roles: str) -> list[Any]:
        return [obj for obj in objects if role_of(obj) in roles]

    def place(obj: Any) -> list[float]:
        motion = reader.motions.get(obj.session_uid)
        return motion.path[0].tolist() if motion else []

    # Sort by pose: floating-point sums depend on their order, and results must not depend on names.
    objects = sorted(objects, key=place)
    for obj in objects:
        if body_type(obj) != "NONE" and body_settings(obj).role != "NONE":
            cause = "It has a Type, so its Role is ignored."
            reader.report("WARNING", obj, cause, "Set one of the two to None.")

    for obj in filter(carrier_of, with_role("WATER", "WIND")):
        cause = "It acts where you put it, and does not move with the dynamic body above it."
        reader.report("WARNING", obj, cause, "Clear its parent.")

    by_object = dict(each(with_role("WATER"), lambda obj: (obj, read_water(reader, obj))))
    waters = without_overlaps(reader, by_object)
    shaped = (obj for obj in reader.scene.objects if waters and group_of(obj, "hull"))
    hulls = dict(each(shaped, lambda obj: (obj.session_uid, Hull(**reader.settings(obj, "hull")))))
    winds = list(each(with_role("WIND")[:1], partial(read_wind, reader)))
    for obj in with_role("WIND")[1:]:
        cause = f'A scene has one wind, which is "{with_role("WIND")[0].name_full}".'
        reader.report("WARNING", obj, cause, "Set the Role of all but one to None.")
    foils = tuple(each(with_role(*FOILS), partial(read_foil, reader)))
    for obj in () if winds else with_role("SAIL"):
        cause = "There is no wind, so the sail only slows its body."
        reader.report("NOTICE", obj, cause, "Add an empty, and set its Role to Wind.")
    for obj in () if waters else with_role("KEEL"):
        cause = "There is no water, so it does nothing."
        reader.report("WARNING", obj, cause, "Set the Role of a plane to Water.")

    wheels: dict[Any, list[Any]] = {
        obj: [] for obj in objects if is_vehicle(obj) and obj.session_uid in reader.bodies
    }
    for obj in with_role("WHEEL"):
        if (chassis := carrier_of(obj)) in wheels:
            wheels[chassis].append(obj)
        else:
            cause = "It is a wheel of no vehicle, so it carries nothing."
            fix = "Select it and then the chassis, and use Make Vehicle."
            reader.report("WARNING", obj, cause, fix)
    vehicles: list[Vehicle] = []
    placeholders: list[Body] = []
    for vehicle, bodies in each(wheels, lambda obj: read_vehicle(reader, obj, wheels[obj])):
        vehicles += [vehicle] if vehicle else []
        placeholders += bodies
    velocities, gustiness = winds[0] if winds else (Behaviors().winds, 0.0)
    return Behaviors(waters, hulls, velocities, gustiness, foils, tuple(vehicles)), placeholders
