class_name VeloraExceptions
extends Node
## Lets pairs of bodies pass through each other. A scene cannot store collision exceptions.
##
## In each list the first body is paired with the second, the third with the fourth, and so on.

const _MAX_OVERLAPS := 64

@export var pairs: Array[PhysicsBody3D] = []
## Jointed bodies that collide, but only once they have been apart.
@export var pairs_until_apart: Array[PhysicsBody3D] = []

var _waiting: Array[Array] = []


func _ready() -> void:
	for pair in _in_twos(pairs):
		pair[0].add_collision_exception_with(pair[1])
		pair[1].add_collision_exception_with(pair[0])
	_waiting = _in_twos(pairs_until_apart)
	for pair in _waiting:
		pair[0].add_collision_exception_with(pair[1])


func _physics_process(_delta: float) -> void:
	for index in range(_waiting.size() - 1, -1, -1):
		var pair := _waiting[index]
		if not pair.all(is_instance_valid):
			_waiting.remove_at(index)
		elif not _overlaps(pair[0], pair[1]):
			pair[0].remove_collision_exception_with(pair[1])
			_waiting.remove_at(index)
	set_physics_process(not _waiting.is_empty())


static func _in_twos(bodies: Array[PhysicsBody3D]) -> Array[Array]:
	var found: Array[Array] = []
	for index in range(0, bodies.size() - 1, 2):
		if bodies[index] and bodies[index + 1]:
			found.append([bodies[index], bodies[index + 1]])
	return found


static func _overlaps(body: PhysicsBody3D, other: PhysicsBody3D) -> bool:
	var query := PhysicsShapeQueryParameters3D.new()
	query.collision_mask = other.collision_layer
	for node: CollisionShape3D in body.find_children("*", "CollisionShape3D", false, false):
		query.shape = node.shape
		query.transform = node.global_transform
		for hit in body.get_world_3d().direct_space_state.intersect_shape(query, _MAX_OVERLAPS):
			if hit.collider == other:
				return true
	return false
