"""The items of a body's enums. Files store an item's number, so the numbers never change."""

TYPES = (
    (
        "NONE",
        "None",
        "Not simulated. A mesh is still solid until the scene has a Static object",
        "X",
        0,
    ),
    ("DYNAMIC", "Dynamic", "Falls, tumbles and is pushed around", "RIGID_BODY", 1),
    ("STATIC", "Static", "Scenery that dynamic bodies collide with", "MESH_PLANE", 2),
    ("KINEMATIC", "Animated", "Follows its animation and pushes dynamic bodies", "ANIM", 3),
    ("TRIGGER", "Trigger", "A volume that acts when entered. Nothing collides with it", "CUBE", 4),
    ("CHARACTER", "Character", "The capsule that you walk in play mode", "ARMATURE_DATA", 5),
    ("EMITTER", "Emitter", "Pours out dynamic instances of other objects", "PARTICLES", 6),
)
SHAPES = (
    (
        "AUTO",
        "Auto",
        "A primitive if the mesh is one; otherwise a hull or parts if dynamic, and the mesh if not",
        "SHADERFX",
        0,
    ),
    ("BOX", "Box", "A box around the mesh", "MESH_CUBE", 1),
    ("SPHERE", "Sphere", "A sphere as wide as the mesh's longest side", "MESH_UVSPHERE", 2),
    ("CAPSULE", "Capsule", "A capsule along the object's Z axis", "MESH_CAPSULE", 3),
    ("CYLINDER", "Cylinder", "A cylinder along the object's Z axis", "MESH_CYLINDER", 4),
    ("CONE", "Cone", "A cone that points along the object's Z axis", "MESH_CONE", 5),
    ("CONVEX", "Convex Hull", "The mesh with its hollows filled", "MESH_ICOSPHERE", 6),
    (
        "DECOMPOSED",
        "Convex Parts",
        "Keeps every hollow of a dynamic body, however small",
        "MOD_EXPLODE",
        7,
    ),
    (
        "MESH",
        "Mesh",
        "The triangles themselves, solid from both sides. Not for dynamic bodies",
        "MESH_MONKEY",
        8,
    ),
    (
        "PLANE",
        "Plane",
        "Endless ground behind a flat mesh's faces, or under the top of any "
        "other. Not for dynamic bodies",
        "MESH_PLANE",
        9,
    ),
    (
        "HEIGHTFIELD",
        "Heightfield",
        "Terrain along the object's Z axis, solid underneath. A regular grid "
        "keeps its vertices, and any other mesh is measured from above. Not for "
        "dynamic bodies",
        "MESH_GRID",
        10,
    ),
    ("COMPOUND", "Compound", "One body made of it and its children", "OUTLINER", 11),
)
MESH_SOURCES = (
    ("FINAL", "Final", "The mesh with its shape keys and viewport modifiers", 0),
    ("BASE", "Base", "The mesh as it is in Edit Mode", 1),
)
CENTERS = (
    ("VOLUME", "Volume", "The centroid of the shape, as for a solid of one material", 0),
    (
        "ORIGIN",
        "Origin",
        "The object's origin. Move that to make one side heavier. The mass and "
        "the inertia stay the same",
        1,
    ),
)
INERTIAS = (
    ("SHAPE", "Shape", "That of a solid with the body's shape and size", 0),
    (
        "BLENDER",
        "As in Blender",
        "As Blender's rigid bodies have it: from the mesh's bounds, without the "
        "object's scale. It is never less than the shape's",
        1,
    ),
)
PARTS = (
    ("ALL", "Itself and Children", "Its own mesh, and its children of Type None or Static", 0),
    ("STATIC", "Static Children", "Only its children of Type Static. The rest is for show", 1),
)
INSTANCES = (
    ("AUTO", "Auto", "Separate bodies if it is dynamic and has no faces of its own", 0),
    ("SEPARATE", "Separate Bodies", "Each instance is a body. Its own mesh stays in place", 1),
    ("JOINED", "One Body", "The instances move with the object", 2),
    (
        "SOURCES",
        "As Their Objects",
        "Each has the Type and settings of the object it shows. One whose object "
        "has no Type takes no part",
        3,
    ),
)
SHAPE_LABELS = {item[0]: item[1] for item in SHAPES} | {"NONE": "No collider"}
