"""Exports web pages and takes them apart, and has the level that the scripted walk crosses."""

import base64
import json
import struct
from html.parser import HTMLParser

import bpy

from velora_addon._play.controls import PlayerInput

from ..support import kit, playing

MARKUP = "</script><img src=x onerror=alert(1)><!--"
# Numbers of steps, and the input during them. A jump or a turn applies to the first step only.
WALK = [
    (150, {"forward": 1}),  # up the stairs and onto the lift
    (180, {}),
    (100, {"forward": 1, "right": 0.05}),  # into the crates
    (420, {"forward": 1, "crouch": True}),  # through the tunnel
    (90, {"forward": 1, "jump": True, "turn": 0.4, "sprint": True}),
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.tags, self.texts, self._id = path, [], {}, None
        self.feed(path.read_text(encoding="utf-8"))
        self.rules, self.world = (json.loads(self.texts[f"velora-{n}"]) for n in ("game", "world"))
        self.glb = base64.b64decode(self.texts["velora-models"])
        self.gltf = json.loads(self.glb[20 : 20 + struct.unpack_from("<I", self.glb, 12)[0]])

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._id = dict(attrs).get("id", tag)

    def handle_data(self, data):
        self.texts.setdefault(self._id, data)

    @property
    def tagged(self):
        """(node name, body id) of each node that a body moves."""
        nodes = self.gltf["nodes"]
        return [(node["name"], node["extras"]["velora_id"]) for node in nodes if "extras" in node]


def exported(path):
    bpy.context.view_layer.update()
    assert bpy.ops.velora.export_page(filepath=str(path)) == {"FINISHED"}
    return Page(path)


def course():
    """Along +Y: stairs, a lift, a deck with crates, and a tunnel that is too low to stand in."""

    def block(name, size, location, type="NONE"):
        return kit.add(name, kit.box_mesh(size), location, type)

    kit.floor()
    playing.hero()
    for step in range(4):
        block(f"Step {step}", (2, 0.5, 0.2 * step + 0.2), (0, 1.75 + step / 2, 0.1 * step + 0.1))
    lift = block("Lift", (2, 3, 0.2), (0, 5, 0.7))
    kit.key(lift, "location", {1: (0, 5, 0.7), 32: (0, 5, 0.7), 62: (0, 5, 1.9)})
    block("Deck", (8, 16, 0.2), (0, 14.5, 1.9))
    for index, x in enumerate((-0.2, 0.35)):
        kit.box(f"Crate {index}", (x, 7.5, 2.25), size=0.5, use_mass=True, mass=5)
    block("Tunnel", (8, 2, 0.4), (0, 11.5, 3.55))
    kit.go(1)


def inputs(script):
    for steps, given in script:
        yield PlayerInput(**given)
        yield from [PlayerInput(**given | {"jump": False, "turn": 0.0})] * (steps - 1)
