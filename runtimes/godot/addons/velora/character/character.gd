class_name VeloraCharacter
extends CharacterBody3D
## A capsule that walks, as Velora's character does in Blender. Its origin is at its feet.
##
## Set [member intent] and call [method jump]; it moves itself in each physics tick. On the ground,
## [member velocity] is level and relative to the ground. The steepest slope that it walks up is
## [member floor_max_angle].

signal jumped
signal landed(speed: float)
signal respawned

const Ground := preload("ground.gd")
const Knockback := preload("knockback.gd")
const Mover := preload("mover.gd")
const Pusher := preload("pusher.gd")

const _LEVEL := Vector3(1.0, 0.0, 1.0)
# On ground with less friction than this, its acceleration is multiplied by the square of the ratio,
# but by no less than the second number.
const _FULL_GRIP_FRICTION := 0.3
const _MIN_GRIP := 0.025

@export_group("Size")
@export var radius := 0.3
@export var height := 1.8
@export var crouch_height := 1.2
@export var mass := 70.0

@export_group("Walking")
@export var speed := 4.0
@export var sprint_speed := 7.0
@export var crouch_speed := 2.0
@export var acceleration := 40.0
@export var deceleration := 50.0
## The tallest ledge that it walks up.
@export var step_height := 0.35
## How far it follows the ground down, rather than falling.
@export var snap_distance := 0.3
## The most force that it puts on a loose body, in newtons.
@export var push_strength := 500.0

@export_group("Jumping")
## It rises by the square of this, over twice its gravity.
@export var jump_speed := 5.0
@export var gravity := 9.81
## The share of its acceleration that it has in the air.
@export var air_control := 0.3
## Seconds for which a jump counts before landing.
@export var jump_buffer := 0.12
## Seconds for which a jump counts after leaving an edge.
@export var coyote_time := 0.1
## It respawns if it falls below this height, in its parent's space.
@export var fall_height := -INF

## Where to go, along the world's x and z. A length of 1 is full speed.
var intent := Vector2.ZERO
var is_sprinting := false
## It stands up again only when there is room.
var wants_to_crouch := false
## Where its feet are put by [method respawn], in the world.
var checkpoint: Vector3
## The velocity of what it stands on. In the air, that of what it last stood on.
var ground_velocity := Vector3.ZERO
## How far turning ground has turned it in all, in radians.
var carried_yaw := 0.0
## Its height now, from tip to tip.
var current_height: float

var _ground: Ground
var _knockback := Knockback.new(self)
var _mover := Mover.new(self)
var _pusher := Pusher.new(self)
var _shape: CollisionShape3D
var _start_basis: Basis
var _is_put_down := true
var _since_jump_pressed := INF
var _since_grounded := INF
# The level part of the normal of a steep face that it is sliding down.
var _downhill := Vector3.ZERO


func _ready() -> void:
	# It follows its ground itself, also round corners and down stairs.
	platform_floor_layers = 0
	platform_on_leave = PLATFORM_ON_LEAVE_DO_NOTHING
	floor_snap_length = 0.0
	_shape = find_children("*", "CollisionShape3D", false, false)[0]
	_shape.shape = CapsuleShape3D.new()
	_set_height(height)
	checkpoint = global_position
	_start_basis = global_basis
	_mover.pushed = _pusher.push


func _physics_process(delta: float) -> void:
	_pusher.begin_tick()
	if _is_put_down:
		_is_put_down = false
		_ground = _mover.land()
		if _ground:
			_ground.note_pose()
			_mark_as_on_floor()
	_ride(delta)
	_knockback.absorb(delta)
	_fit_height()
	_jump_if_asked(delta)
	var before := velocity
	var lag := _steer(delta)
	# Moving at the tick's mean velocity gives the same path at any tick rate.
	var mean := velocity.lerp(before, lag)
	if _ground:
		_walk(mean, delta)
	else:
		_fly(mean, delta)
	if _ground:
		_ground.note_pose()
		_pusher.press(_ground, delta)
	if position.y < fall_height:
		respawn()


## Call it once for each press.
func jump() -> void:
	_since_jump_pressed = 0.0


## Throws it as a platform with that velocity would. It keeps its own walking speed too.
func launch(new_velocity: Vector3) -> void:
	var own := _own_velocity()
	_ground = null
	_is_put_down = false
	_since_grounded = INF
	ground_velocity = new_velocity * _LEVEL
	velocity = new_velocity + own


## Puts its feet there, at rest.
func teleport(feet: Vector3) -> void:
	launch(Vector3.ZERO)
	velocity = Vector3.ZERO
	_knockback.velocity = Vector3.ZERO
	_is_put_down = true
	_since_jump_pressed = INF
	VeloraPhysics.teleport(self, Transform3D(global_basis, feet))
	reset_physics_interpolation()


func respawn() -> void:
	global_basis = _start_basis
	teleport(checkpoint)
	respawned.emit()


func is_crouching() -> bool:
	return wants_to_crouch or current_height < height


func get_eye_height() -> float:
	return current_height - radius / 2.0


## The body that it stands on, or null.
func get_ground() -> Node3D:
	return _ground.body if _ground and is_instance_valid(_ground.body) else null


func _ride(delta: float) -> void:
	if _ground == null:
		return
	var carry := _ground.motion_since(global_position, delta)
	ground_velocity = carry / delta
	if carry != Vector3.ZERO:
		_mover.carry(carry, _ground)
	var turn := _ground.yaw_since()
	if turn != 0.0:
		carried_yaw += turn
		global_rotate(Vector3.UP, turn)


func _fit_height() -> void:
	var wanted := minf(crouch_height, height) if wants_to_crouch else height
	wanted = maxf(wanted, 2.0 * radius)
	var is_other_size := (
		wanted != current_height or not is_equal_approx(_shape.shape.radius, radius)
	)
	if is_other_size and (wanted <= current_height or _mover.has_headroom(wanted - current_height)):
		_set_height(wanted)


func _set_height(new_height: float) -> void:
	current_height = new_height
	var capsule: CapsuleShape3D = _shape.shape
	capsule.radius = radius
	capsule.height = new_height
	_shape.transform = Transform3D(Basis.IDENTITY, Vector3.UP * new_height / 2.0)


func _jump_if_asked(delta: float) -> void:
	_since_grounded = 0.0 if _ground else _since_grounded + delta
	var is_asked := _since_jump_pressed <= jump_buffer + 1e-6
	_since_jump_pressed += delta
	if is_asked and _since_grounded <= coyote_time + 1e-6 and jump_speed > 0.0:
		_leave_ground()
		_since_jump_pressed = INF
		_since_grounded = INF
		velocity.y = maxf(velocity.y, jump_speed + ground_velocity.y)
		jumped.emit()
	elif velocity.y > 0.0:
		_leave_ground()


## Eases the velocity towards the intent. Returns the share of the change that the mean lacks.
func _steer(delta: float) -> float:
	var top_speed := crouch_speed if is_crouching() else sprint_speed if is_sprinting else speed
	var level := intent.limit_length(1.0) * top_speed
	var desired := Vector3(level.x, 0.0, level.y)
	var control := air_control
	if _ground:
		control = clampf(pow(_ground.friction() / _FULL_GRIP_FRICTION, 2.0), _MIN_GRIP, 1.0)
		# The part of gravity along a slope that poor grip does not hold.
		velocity += _ground.normal * _LEVEL * _ground.normal.y * (1.0 - control) * gravity * delta
	var change := desired - _own_velocity()
	if change.dot(_downhill) < 0.0:
		change = change.slide(_downhill)
	var is_slowing := change.dot(desired) < 0.0 or desired == Vector3.ZERO
	var rate := deceleration if is_slowing else acceleration
	var most := rate * delta * control
	velocity += change.limit_length(most)
	return 0.5 if change.length() >= most else 0.5 * change.length() / most


## Its level velocity, without what it has from its ground.
func _own_velocity() -> Vector3:
	return (velocity if _ground else velocity - ground_velocity) * _LEVEL


func _walk(mean: Vector3, delta: float) -> void:
	velocity.y = 0.0
	var next := _mover.walk((mean * _LEVEL + _knockback.velocity) * delta, _ground)
	for normal in _mover.walls:
		velocity -= normal * minf(velocity.dot(normal), 0.0)
	_knockback.brake(_ground.friction(), delta)
	if next:
		_ground = next
	else:
		_leave_ground()


func _fly(mean: Vector3, delta: float) -> void:
	var final := velocity + Vector3.DOWN * gravity * delta
	velocity = mean + _knockback.velocity + Vector3.DOWN * gravity * delta / 2.0
	move_and_slide()
	var landing_speed := -final.y
	_downhill = Vector3.ZERO
	for index in get_slide_collision_count():
		var hit := get_slide_collision(index)
		var normal := hit.get_normal()
		if _mover.is_walkable(normal):
			continue
		_pusher.push(hit.get_collider(), hit.get_position(), normal, final, delta)
		if final.dot(normal) < 0.0:
			final = final.slide(normal)
		if normal.y > 0.05:
			_downhill = (normal * _LEVEL).normalized()
	velocity = final
	if is_on_floor() or landing_speed > 0.0:
		_ground = _mover.land()
	if _ground:
		_land(landing_speed)


func _land(landing_speed: float) -> void:
	ground_velocity = _ground.velocity_at(global_position)
	velocity = (velocity - ground_velocity) * _LEVEL
	_downhill = Vector3.ZERO
	_mark_as_on_floor()
	landed.emit(maxf(landing_speed + ground_velocity.y, 0.0))


## Makes [method is_on_floor] true, also on the edge of a step, which Godot would take for a wall.
func _mark_as_on_floor() -> void:
	if not is_on_floor():
		var limit := floor_max_angle
		floor_max_angle = PI / 2.0
		apply_floor_snap()
		floor_max_angle = limit


func _leave_ground() -> void:
	if _ground:
		_ground = null
		velocity += ground_velocity
