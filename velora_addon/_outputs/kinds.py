"""The list of the kinds of output."""

from .._model.description import Body, Description
from .._model.instance_groups import InstanceGroup
from .._simulation.posing.ragdoll_poser import posers_of
from .base import Output
from .bones import BoneOutput
from .instances import InstanceOutput
from .objects import ObjectOutput


def outputs_of(
    description: Description, movers: list[Body], groups: list[InstanceGroup]
) -> list[Output]:
    """Create one output of each kind. `movers` must be in the row order of the poses to show."""
    return [
        ObjectOutput(movers),
        BoneOutput(posers_of(description.ragdolls, movers)),
        InstanceOutput(description, groups),
    ]


def keys_of(outputs: list[Output]) -> set[int]:
    """Return the session_uids of all the objects that the outputs change."""
    return {key for output in outputs for key in output.keys}
