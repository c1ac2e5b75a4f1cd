"""The mesh that shows a cut. Outer faces keep the source's attributes; inner ones get new ones."""

import numpy as np

from ..._bpy_helpers.meshes import Attribute, MeshData, unit
from ..._channels import stored_pieces as names
from ..._fracture.solids import area_vectors
from ..._fracture.surfaces import PieceSurface
from ..._model.fracture import Pieces
from ..._model.graphs import sums
from ..._model.spatial import Array
from .sources import Source

# A cut is drawn once its sides are this far apart, as a fraction of the smaller piece's reach from
# its centroid. Bonded pieces differ only by the rounding of their poses.
_SLACK = 0.004
# A face keeps the normals of its source triangle if the cosine between the two is above this.
_ALONG_SOURCE = 0.7
# The slack of outer faces, which are always drawn.
_ALWAYS = -1e9


def piece_mesh(source: Source, pieces: Pieces, surface: PieceSurface) -> MeshData:
    """Return the mesh in the object's own space."""
    original = source.mesh.transformed(source.stretch)
    is_inner = surface.sources < 0
    # Each cut gets points of its own, so that it can be hidden alone.
    patches = np.where(is_inner, surface.patches + 1, 0).astype(np.int64)
    keys = (patches[:, None] << 32 | surface.triangles).ravel()
    _, corners, numbers = np.unique(keys, return_index=True, return_inverse=True)
    vertices, patch = surface.triangles.ravel()[corners], surface.patches[corners // 3]
    points, triangles = surface.points[vertices], numbers.reshape(-1, 3)
    piece, across, is_on_cut = surface.pieces[patch], surface.across[patch], is_inner[corners // 3]

    outer, rows = np.flatnonzero(~is_inner), surface.sources[~is_inner]
    shares = barycentric(original.points[original.triangles[rows]], points[triangles[outer]])
    owners = surface.pieces[surface.patches]
    attributes = {}
    for name, (domain, kind, values) in original.attributes.items():
        if domain == "FACE":
            found = np.zeros((len(triangles), values.shape[1]), dtype=values.dtype)
            found[outer] = values[rows]
        else:
            found = _at_corners(_corner_values(original, name)[rows], shares, outer, owners)
            found = found[corners] if domain == "POINT" else found
        attributes[name] = Attribute(domain, kind, found)

    uv_map = original.uv_map or "UVMap"
    attributes.setdefault(uv_map, Attribute("CORNER", "FLOAT2", np.zeros((triangles.size, 2))))
    inner_uvs = _projected(points[triangles[is_inner]], surface, is_inner, pieces.grain)
    for domain, kind, values in attributes.values():
        if (domain, kind) == ("CORNER", "FLOAT2"):
            values.reshape(-1, 3, 2)[is_inner] = inner_uvs
    slots = attributes["material_index"].values.ravel() if "material_index" in attributes else 0
    slots = np.where(is_inner, len(source.materials), np.clip(slots, 0, len(source.materials) - 1))
    normals, is_flat = None, np.ones(len(triangles), dtype=bool)
    if original.normals is not None:
        normals, is_flat = _normals(original, points, triangles, outer, rows, shares)

    to_own = np.linalg.inv(source.stretch)
    rest, (middle, half) = points @ to_own.T, source.texture_space
    reaches = np.zeros(len(pieces.volumes))
    np.maximum.at(reaches, piece, np.linalg.norm(points - pieces.centers[piece], axis=1))
    slack = np.where(is_on_cut, _SLACK * np.minimum(reaches[piece], reaches[across]), _ALWAYS)
    attributes |= {
        "material_index": Attribute("FACE", "INT", slots),
        "sharp_face": Attribute("FACE", "BOOLEAN", is_flat),
        names.INSIDE: Attribute("FACE", "FLOAT", is_inner),
        names.PIECE: Attribute("POINT", "INT", piece),
        names.REST: Attribute("POINT", "FLOAT_VECTOR", rest),
        names.GENERATED: Attribute(
            "POINT", "FLOAT_VECTOR", (rest - middle) / np.where(half, 2 * half, 1) + 0.5
        ),
        names.ACROSS: Attribute("POINT", "INT", across),
        names.MIDDLE: Attribute("POINT", "FLOAT_VECTOR", surface.middles[patch] @ to_own.T),
        names.SLACK: Attribute("POINT", "FLOAT", slack),
        names.VERTEX: Attribute("POINT", "INT", vertices),
    }
    return MeshData(points, triangles, attributes, normals, uv_map, original.color).transformed(
        to_own
    )


def barycentric(triangles: Array, places: Array) -> Array:
    """Return the weights of each triangle's corners at each of its places, clamped to it."""
    sides = triangles[:, 1:] - triangles[:, :1]
    dots = np.einsum("npk,nsk->nps", places - triangles[:, :1], sides)
    (uu, uv), (_, vv) = np.einsum("nak,nbk->abn", sides, sides)[..., None]
    area = np.maximum(uu * vv - uv * uv, 1e-300)
    u, v = (
        (vv * dots[..., 0] - uv * dots[..., 1]) / area,
        (uu * dots[..., 1] - uv * dots[..., 0]) / area,
    )
    weights = np.stack([1 - u - v, u, v], axis=2).clip(0, 1)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def _corner_values(mesh: MeshData, name: str) -> Array:
    domain, _, values = mesh.attributes[name]
    return (
        values[mesh.triangles] if domain == "POINT" else values.reshape(len(mesh.triangles), 3, -1)
    )


def _at_corners(values: Array, shares: Array, outer: Array, owners: Array) -> Array:
    """Interpolate an attribute on the outer faces. Inner ones get their piece's mean."""
    found = np.zeros((len(owners), 3, values.shape[2]), dtype=values.dtype)
    if values.dtype.kind != "f":
        found[outer] = np.take_along_axis(values, shares.argmax(axis=2)[..., None], axis=1)
        return found.reshape(-1, values.shape[2])
    values, count = shares @ values, owners.max() + 1
    counts = np.bincount(owners[outer], minlength=count)[:, None]
    means = sums(owners[outer], values.mean(axis=1), count) / np.maximum(counts, 1)
    found[:] = np.where(counts, means, values.mean(axis=(0, 1)))[owners, None]
    found[outer] = values
    return found.reshape(-1, values.shape[2])


def _projected(corners: Array, surface: PieceSurface, is_inner: Array, grain: Array) -> Array:
    """Return UVs of one unit for each unit of length. U follows the grain, or else is level."""
    normals = surface.normals
    # Both sides of a cut get the same UVs, so that they match like the halves of a real break.
    normals = normals * np.where(surface.pieces < surface.across, 1, -1)[:, None]
    u = (
        grain - normals * (normals @ grain)[:, None]
        if grain.any()
        else np.cross((0, 0, 1), normals)
    )
    is_unclear = np.linalg.norm(u, axis=1, keepdims=True) < 0.05
    u = unit(np.where(is_unclear, np.cross(normals, (0.6, 0.8, 0.01)), u))
    axes = np.stack([u, np.cross(normals, u)], axis=2)
    return np.asarray(corners @ axes[surface.patches[is_inner]])


def _normals(
    original: MeshData, points: Array, triangles: Array, outer: Array, rows: Array, shares: Array
) -> tuple[Array, Array]:
    """Return the normal at each corner, and which faces are flat."""
    assert original.normals is not None
    faces = unit(area_vectors(points, triangles))
    cosines = (faces[outer] * unit(area_vectors(original.points, original.triangles))[rows]).sum(
        axis=1
    )
    # The back of a sheet has its front's normals reversed. Its rim and the lid of a hole are flat.
    blended = (
        unit(shares @ original.normals.reshape(-1, 3, 3)[rows]) * np.sign(cosines)[:, None, None]
    )
    follows = np.abs(cosines) > _ALONG_SOURCE
    normals = np.repeat(faces[:, None], 3, axis=1)
    normals[outer[follows]] = blended[follows]
    is_flat = np.ones(len(triangles), dtype=bool)
    is_flat[outer[follows]] = False
    return normals.reshape(-1, 3), is_flat
