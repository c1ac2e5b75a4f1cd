class_name VeloraStartAsleep
extends Node
## Puts its parent, a [RigidBody3D], to sleep. Godot wakes every body as it enters the tree.


func _physics_process(_delta: float) -> void:
	var body: RigidBody3D = get_parent()
	# This makes Godot Physics take up the new shapes now. It would wake the body later otherwise.
	body.apply_central_impulse(Vector3.ZERO)
	body.sleeping = true
	set_physics_process(false)
