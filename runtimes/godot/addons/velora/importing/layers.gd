@tool
extends RefCounted
## Sets collision layers and masks, so that the same pairs of bodies meet as in Velora.
##
## In Velora each of two bodies must accept the other. In Godot a body is stopped by all that is in
## its own mask. So a mask loses the layers of the bodies that refuse it. If that would also hide a
## body that it must meet, each combination of layers and mask gets a layer of its own.

const Bodies := preload("bodies.gd")
const Record := preload("record.gd")

const _ALL := 0xFFFFFFFF
const _COUNT := 32


## The bodies that have the same layers and the same mask in Velora.
class Group:
	var layers: int
	var accepted: int
	var bodies: Array[CollisionObject3D] = []
	var godot_layers: int
	var godot_mask: int

	func meets(other: Group) -> bool:
		return accepted & other.layers != 0 and other.accepted & layers != 0

	## The mask of a static or animated body has no effect.
	func uses_mask() -> bool:
		return not bodies.all(func(body: Node) -> bool: return body is StaticBody3D)


static func assign(
	records: Dictionary[String, Record], bodies: Dictionary[String, CollisionObject3D]
) -> void:
	var groups := _group(records, bodies)
	if not _set_masks(groups, false):
		if groups.size() <= _COUNT:
			for index in groups.size():
				groups[index].godot_layers = 1 << index
			_set_masks(groups, true)
		else:
			push_warning("Velora: there are too many combinations of layers. Some are one-sided.")
			for group in groups:
				group.godot_mask = group.accepted
	for group in groups:
		for body in group.bodies:
			body.collision_layer = group.godot_layers
			body.collision_mask = group.godot_mask


## The default group comes first if there is one, so that it stays on Godot's default layer.
static func _group(
	records: Dictionary[String, Record], bodies: Dictionary[String, CollisionObject3D]
) -> Array[Group]:
	var by_key: Dictionary[Array, Group] = {}
	var groups: Array[Group] = []
	for id in records:
		var surface := Bodies.surface_of(records[id])
		var layers := _bits(surface.list("layers")) if surface.has("layers") else 1
		var accepted := _bits(surface.list("collides_with"))
		var key := [layers, accepted if accepted else _ALL]
		if key not in by_key:
			by_key[key] = Group.new()
			by_key[key].layers = layers
			by_key[key].godot_layers = layers
			by_key[key].accepted = key[1]
			groups.insert(0 if key == [1, _ALL] else groups.size(), by_key[key])
		by_key[key].bodies.append(bodies[id])
	return groups


## Returns whether the masks give the right result for every pair.
static func _set_masks(groups: Array[Group], is_renumbered: bool) -> bool:
	var is_exact := true
	for group in groups:
		group.godot_mask = _ALL if is_renumbered else group.accepted
		for other in groups:
			if not group.meets(other):
				group.godot_mask &= ~other.godot_layers
		if group.uses_mask():
			for other in groups:
				var is_seen := group.godot_mask & other.godot_layers != 0
				is_exact = is_exact and is_seen == group.meets(other)
	return is_exact


static func _bits(numbers: Record) -> int:
	var bits := 0
	for index in numbers.size():
		var layer := int(numbers.number(index))
		if layer < 0 or layer >= _COUNT:
			numbers.fail(index, "must be from 0 to 31")
		else:
			bits |= 1 << layer
	return bits
