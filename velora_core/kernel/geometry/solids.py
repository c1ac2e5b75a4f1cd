"""The mass properties of shapes, and of several of them as one body."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Sym3, Vec3, splat3, sym3, vec3
from cython.cimports.velora_core.kernel.geometry.series import PI
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CONE,
    CYLINDER,
    HULL,
    MassProperties,
    ShapeRef,
    SolidsRef,
)
from cython.cimports.velora_core.kernel.tolerances.bodies import MIN_MOMENT_FRACTION


def shape_solid(shape: ShapeRef) -> MassProperties:
    """At a density of 1, for a sphere, a capsule, a box, a cylinder, a cone or a hull."""
    if shape.kind == HULL:
        return shape.hull.solid
    size: Vec3 = shape.half * 2
    if shape.kind == BOX:
        square: Vec3 = size.mul_elements(size)
        moments: Vec3 = vec3(square.y + square.z, square.x + square.z, square.x + square.y)
        return _diagonal_solid(size.x * size.y * size.z, moments * (1 / 12.0), 0)
    h: float = size.y
    r: float = shape.half.x if shape.kind in (CYLINDER, CONE) else shape.rounding
    tube: float = PI * r * r * h
    across: float = r * r / 4 + h * h / 12
    if shape.kind == CYLINDER:
        return _diagonal_solid(tube, vec3(across, r * r / 2, across), 0)
    if shape.kind == CONE:
        across = 3 / 20.0 * r * r + 3 / 80.0 * h * h
        return _diagonal_solid(tube / 3, vec3(across, 0.3 * r * r, across), -h / 4)
    caps: float = 4 / 3.0 * PI * r * r * r
    in_caps: float = caps / (tube + caps)
    across = (1 - in_caps) * across + in_caps * (0.4 * r * r + h * h / 4 + 3 / 8.0 * h * r)
    along: float = ((1 - in_caps) / 2 + in_caps * 0.4) * r * r
    return _diagonal_solid(tube + caps, vec3(across, along if h > 0 else across, across), 0)


def _diagonal_solid(volume: float, moments: Vec3, center_height: float) -> MassProperties:
    """`moments` are for each unit of mass."""
    solid: MassProperties
    solid.volume, solid.center = volume, vec3(0, center_height, 0)
    solid.inertia = scaled_inertia(sym3(moments.x, moments.y, moments.z, 0, 0, 0), volume)
    return solid


def scaled_inertia(inertia: Sym3, factor: float) -> Sym3:
    diagonal: Vec3 = vec3(inertia.xx, inertia.yy, inertia.zz) * factor
    products: Vec3 = vec3(inertia.xy, inertia.xz, inertia.yz) * factor
    return sym3(diagonal.x, diagonal.y, diagonal.z, products.x, products.y, products.z)


def placed_solid(solid: MassProperties, pose: Pose) -> MassProperties:
    solid.center = pose.apply(solid.center)
    solid.inertia = pose.rotation.matrix().transform(solid.inertia)
    return solid


def combined_solid(parts: SolidsRef) -> MassProperties:
    """By the parallel axis theorem. There is at least one part, and all are in the same frame."""
    whole: MassProperties = parts[0][0]
    if parts.size() == 1:
        return whole
    whole.volume, whole.center, whole.inertia = 0, splat3(0), sym3(0, 0, 0, 0, 0, 0)
    index: cython.int
    for index in range(parts.size()):
        whole.volume += parts[0][index].volume
        whole.center += parts[0][index].center * parts[0][index].volume
    whole.center *= 1 / whole.volume
    for index in range(parts.size()):
        part: MassProperties = parts[0][index]
        arm: Vec3 = part.center - whole.center
        moment: Vec3 = arm * part.volume
        whole.inertia.xx += part.inertia.xx + (moment.y * arm.y + moment.z * arm.z)
        whole.inertia.yy += part.inertia.yy + (moment.x * arm.x + moment.z * arm.z)
        whole.inertia.zz += part.inertia.zz + (moment.x * arm.x + moment.y * arm.y)
        whole.inertia.xy += part.inertia.xy - moment.x * arm.y
        whole.inertia.xz += part.inertia.xz - moment.x * arm.z
        whole.inertia.yz += part.inertia.yz - moment.y * arm.z
    return whole


def _adjugate(m: Sym3) -> Sym3:
    return sym3(
        m.yy * m.zz - m.yz * m.yz,
        m.xx * m.zz - m.xz * m.xz,
        m.xx * m.yy - m.xy * m.xy,
        m.xz * m.yz - m.xy * m.zz,
        m.xy * m.yz - m.xz * m.yy,
        m.xy * m.xz - m.xx * m.yz,
    )


def _determinant(m: Sym3, adjugate: Sym3) -> float:
    return m.xx * adjugate.xx + m.xy * adjugate.xy + m.xz * adjugate.xz


def inverted_inertia(inertia: Sym3) -> Sym3:
    adjugate: Sym3 = _adjugate(inertia)
    return scaled_inertia(adjugate, 1 / _determinant(inertia, adjugate))


def conditioned_inertia(inertia: Sym3) -> Sym3:
    """The inertia as the solver uses it: with no moment under MIN_MOMENT_FRACTION of its trace."""
    least: float = MIN_MOMENT_FRACTION * (inertia.xx + inertia.yy + inertia.zz)
    minors: Sym3 = _adjugate(inertia)
    # The determinant over the sum of the principal minors is just under the least principal moment.
    if not _determinant(inertia, minors) > least * (minors.xx + minors.yy + minors.zz):
        inertia.xx += least
        inertia.yy += least
        inertia.zz += least
    return inertia
