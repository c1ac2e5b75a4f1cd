class_name VeloraRagdoll
extends SkeletonModifier3D
## Poses the bones of a skeleton after the rigid bodies of its ragdoll.

@export var bones: Array[String] = []
## For each bone, the body that carries it, and the bone's transform in that body's frame.
@export var bodies: Array[Node3D] = []
@export var offsets: Array[Transform3D] = []

# Each bone's index in the skeleton and its row in the lists, with parents before their children.
var _order: Array[Vector2i] = []


func _process_modification() -> void:
	var skeleton := get_skeleton()
	if _order.is_empty():
		_sort(skeleton, skeleton.get_parentless_bones())
	var to_skeleton := skeleton.global_transform.affine_inverse()
	for each in _order:
		if is_instance_valid(bodies[each.y]):
			var pose := to_skeleton * bodies[each.y].global_transform * offsets[each.y]
			skeleton.set_bone_global_pose(each.x, pose)


func _sort(skeleton: Skeleton3D, siblings: PackedInt32Array) -> void:
	for bone in siblings:
		var row := bones.find(skeleton.get_bone_name(bone))
		if row >= 0:
			_order.append(Vector2i(bone, row))
		_sort(skeleton, skeleton.get_bone_children(bone))
