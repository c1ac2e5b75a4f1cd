class_name VeloraExceptions
extends Node
## Lets pairs of bodies pass through each other. A scene cannot store collision exceptions.

## The first body is paired with the second, the third with the fourth, and so on.
@export var pairs: Array[PhysicsBody3D] = []


func _ready() -> void:
	for index in range(0, pairs.size() - 1, 2):
		if pairs[index] and pairs[index + 1]:
			pairs[index].add_collision_exception_with(pairs[index + 1])
			pairs[index + 1].add_collision_exception_with(pairs[index])
