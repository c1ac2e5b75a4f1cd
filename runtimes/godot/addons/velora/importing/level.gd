@tool
extends RefCounted
## Makes the nodes of a level from its world JSON. They belong to no scene yet.

const Bodies := preload("bodies.gd")
const Characters := preload("characters.gd")
const Clips := preload("clips.gd")
const Directing := preload("directing.gd")
const Joints := preload("joints.gd")
const Layers := preload("layers.gd")
const Materials := preload("materials.gd")
const Record := preload("record.gd")
const Vehicles := preload("vehicles.gd")

const _NEWEST_VERSION := 3

## The length of the file's unit in metres.
var unit := 1.0
var records: Dictionary[String, Record] = {}
var bodies: Dictionary[String, CollisionObject3D] = {}
var joints: Dictionary[String, Joint3D] = {}
var wheels: Dictionary[String, VehicleWheel3D] = {}
## The radius and the height of each capsule, by the id of its collider.
var capsules: Dictionary[String, Vector2] = {}
## The two bodies of each joint, by its id.
var joined: Dictionary[String, Array] = {}
## The player's animations, or null.
var clips: Clips
## Other nodes for the scene's root.
var extra_nodes: Array[Node] = []

var _world: Record
var _play: Record
var _anchor: StaticBody3D


func _init(extension: Record) -> void:
	_world = extension.child("world")
	if _world.text("format") != "velora-world":
		_world.fail("format", 'must be "velora-world"')
	elif _world.number("version") > _NEWEST_VERSION:
		_world.fail("version", "needs a newer plugin")
	elif _world.has("meters_per_unit"):
		unit = _world.positive("meters_per_unit")
	_play = extension.child("play")
	_world.unit = unit
	_play.unit = unit
	for record in _world.children("bodies"):
		if record.text("id") in records:
			record.fail("id", "is used twice")
		records[record.text("id")] = record


func build() -> void:
	var settings := _world.child("settings")
	var tunings: Dictionary[String, Record] = {}
	for tuning in _world.children("characters"):
		tunings[tuning.text("body")] = tuning
	for id in records:
		var record := records[id]
		var is_player := id == _play.text("player")
		if id in tunings:
			bodies[id] = Characters.make(record, tunings[id], _play, is_player)
			if is_player and _play.has("animation"):
				clips = Clips.new(_play.child("animation"))
				bodies[id].add_child(clips.animator)
		else:
			bodies[id] = Bodies.make(record, settings)
		if bodies[id] is VeloraVehicle:
			var gravity := Bodies.gravity_of(record, settings.vector("gravity")).length()
			wheels.merge(Vehicles.equip(bodies[id], record, _play, gravity, is_player))
		_note_capsules(record)
	Materials.assign(records, bodies)
	Layers.assign(records, bodies)
	Directing.add(records, bodies)
	_add_joints()
	_add_exceptions()
	for body: Node in bodies.values():
		body.set_meta(Bodies.INERTIA, null)


## Frees the nodes, if they are not going to be used.
func discard() -> void:
	for node: Node in bodies.values() + joints.values() + extra_nodes:
		node.free()


func _note_capsules(body: Record) -> void:
	for collider in body.children("colliders"):
		var shape := collider.child("shape")
		if shape.text("type") == "capsule":
			var size := Vector2(shape.positive("radius"), shape.positive("height"))
			capsules[collider.text("id")] = size * unit


func _add_joints() -> void:
	for record in _world.children("joints"):
		var id := record.text("id")
		var a := _solid_body(record, "body_a")
		var b := _solid_body(record, "body_b") if record.has("body_b") else null
		if id in joints:
			record.fail("id", "is used twice")
		elif record.flag("enabled", true) and (a is RigidBody3D or b is RigidBody3D) and a:
			if record.has("body_b") and b == null:
				continue
			# The joint measures b from a, or a from the world.
			joined[id] = [a, b] if b else [_world_anchor(), a]
			joints[id] = Joints.make(record, joined[id][0], joined[id][1])


func _add_exceptions() -> void:
	var pairs := _world.list("no_collisions")
	var ends: Array[PhysicsBody3D] = []
	for index in pairs.size():
		var a := _solid_body(pairs.list(index), 0)
		var b := _solid_body(pairs.list(index), 1)
		if a and b:
			ends.append_array([a, b])
	var colliding: Array[PhysicsBody3D] = []
	for id in joints:
		if not joints[id].exclude_nodes_from_collision and joined[id][0] != _anchor:
			# A dynamic body comes first, as its shapes are convex and can be tested for overlap.
			var is_first_dynamic: bool = joined[id][0] is RigidBody3D
			colliding.append_array(
				joined[id] if is_first_dynamic else [joined[id][1], joined[id][0]]
			)
	if ends or colliding:
		var exceptions := VeloraExceptions.new()
		exceptions.name = "Collision Exceptions"
		exceptions.pairs = ends
		exceptions.pairs_until_apart = colliding
		extra_nodes.append(exceptions)


## Null for a trigger.
func _solid_body(record: Record, key: Variant) -> PhysicsBody3D:
	if record.text(key) not in bodies:
		record.fail(key, "names no body")
	return bodies.get(record.text(key)) as PhysicsBody3D


## Godot's two engines disagree on which end of a joint an empty path is, so the world is a body.
func _world_anchor() -> StaticBody3D:
	if _anchor == null:
		_anchor = StaticBody3D.new()
		_anchor.name = "World"
		_anchor.collision_layer = 0
		_anchor.collision_mask = 0
		extra_nodes.append(_anchor)
	return _anchor
