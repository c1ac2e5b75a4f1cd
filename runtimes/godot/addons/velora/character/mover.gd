extends RefCounted
## Moves a character along the ground: over slopes, up steps, along walls and down to the floor.

const Ground := preload("ground.gd")

const _LEVEL := Vector3(1.0, 0.0, 1.0)
const _MAX_SLIDES := 5
# How far past an edge the rays look for a step's tread, in radii. The later ones pass a bevel.
const _TREAD_INSETS: Array[float] = [0.05, 0.25, 0.5]
# The allowance for rounding in heights, in radii.
const _SLACK := 0.03
# Walking off a drop, it lets go of the edge once the contact's normal is tilted by this much.
const _EDGE_COSINE := 0.97

## Called as push(collider, point, normal, velocity, delta) for what is in the way. It returns
## whether that gives way, and so is not to be climbed.
var pushed: Callable
## The level normals of the walls that stopped the last [method walk].
var walls: Array[Vector3] = []

var _character: VeloraCharacter
var _query := PhysicsTestMotionParameters3D.new()


func _init(character: VeloraCharacter) -> void:
	_character = character
	_query.max_collisions = 4


func is_walkable(normal: Vector3) -> bool:
	return normal.y >= cos(_character.floor_max_angle) - 1e-3


func has_headroom(rise: float) -> bool:
	var hit := _cast(_character.global_position, Vector3.UP * rise)
	return hit.get_collision_safe_fraction() > 0.99


## Moves it with its ground, as far as walls allow.
func carry(motion: Vector3, ground: Ground) -> void:
	_query.exclude_bodies = [ground.rid]
	var feet := _character.global_position
	for _slide in _MAX_SLIDES:
		var hit := _cast(feet, motion)
		feet += hit.get_travel()
		if hit.get_collision_count() == 0:
			break
		motion = hit.get_remainder().slide(hit.get_collision_normal())
	_query.exclude_bodies = []
	_character.global_position = feet


## Walks by a level [param motion], and returns the ground there, or null if it has walked off.
func walk(motion: Vector3, ground: Ground) -> Ground:
	var feet := _character.global_position
	var slope := ground.normal
	var wanted := motion
	walls.clear()
	for _slide in _MAX_SLIDES:
		# The level speed is the same on any slope.
		var hit := _cast(feet, motion + Vector3.UP * maxf(-slope.dot(motion) / slope.y, 0.0))
		feet += hit.get_travel()
		motion = hit.get_remainder() * _LEVEL
		if hit.get_collision_count() == 0 or motion.is_zero_approx():
			break
		var index := _most_opposed(hit, motion)
		var normal := hit.get_collision_normal(index)
		if is_walkable(normal):
			slope = normal
			continue
		var step: Ground = null if _gives_way(hit, index) else _step_up(feet, motion, ground)
		if step:
			return step
		if (normal * _LEVEL).is_zero_approx():
			break
		var wall := (normal * _LEVEL).normalized()
		if not VeloraPhysics.is_dynamic(hit.get_collider(index)):
			walls.append(wall)
		motion = motion.slide(wall)
		if motion.dot(wanted) <= 0.0:
			break
	# A resting capsule is pushed out along a slope's normal, which would make it creep downhill.
	if wanted != Vector3.ZERO or feet.distance_to(_character.global_position) > _slack() / 2.0:
		_character.global_position = feet
	feet = _character.global_position
	var descent := wanted.length() * tan(acos(clampf(ground.normal.y, 0.1, 1.0)))
	var reach := _character.snap_distance + descent + _slack()
	return _settle(feet, reach, INF, _is_near_floor(feet, reach))


## Returns the ground that it touches after a move through the air, or null.
func land() -> Ground:
	return _settle(_character.global_position, _slack(), INF, false)


## Whether there is ground under its centre, which on a slope or a stair is not where it touches.
func _is_near_floor(feet: Vector3, reach: float) -> bool:
	var rounding := _character.radius * (1.0 / cos(minf(_character.floor_max_angle, 1.2)) - 1.0)
	return (
		_ray_down(feet + Vector3.UP * _character.radius, _character.radius + rounding + reach)
		!= null
	)


func _gives_way(hit: PhysicsTestMotionResult3D, index: int) -> bool:
	return pushed.call(
		hit.get_collider(index),
		hit.get_collision_point(index),
		hit.get_collision_normal(index),
		_character.velocity + _character.ground_velocity,
		_character.get_physics_process_delta_time()
	)


## Tries the motion from a step's height, and moves the character if that ends on a step.
func _step_up(feet: Vector3, motion: Vector3, ground: Ground) -> Ground:
	if _character.step_height <= 0.0:
		return null
	# From rest, one tick's motion would not reach past the gap that it keeps from the step.
	motion = motion.normalized() * maxf(motion.length(), 5.0 * _character.safe_margin)
	var raised := feet + _cast(feet, Vector3.UP * (_character.step_height + _slack())).get_travel()
	var ahead := _cast(raised, motion).get_travel()
	if ahead.dot(motion) < 0.25 * motion.length_squared():
		return null
	var highest := ground.point.y + _character.step_height + _slack()
	return _settle(raised + ahead, raised.y - feet.y + _slack(), highest, false)


## Moves the character from [param feet] down onto ground, if any is within [param reach].
##
## Ground must be no higher than [param highest]. An edge counts only if the character is heading
## onto it, or [param keeps_edges] is set.
func _settle(feet: Vector3, reach: float, highest: float, keeps_edges: bool) -> Ground:
	var hit := _cast(feet, Vector3.DOWN * reach)
	var lowered := feet + Vector3.UP * hit.get_travel().y
	var ground := _ground_of(hit, lowered, highest, keeps_edges)
	if ground == null or ground.point.y > highest:
		return null
	# Godot Physics sometimes lets a cast sink into a long, thin triangle.
	var resting := (
		hit.get_collision_point().y - _character.radius * (1.0 - hit.get_collision_normal().y)
	)
	if is_walkable(hit.get_collision_normal()) and resting > lowered.y + _slack():
		lowered.y = resting
	_character.global_position = lowered
	return ground


func _ground_of(
	hit: PhysicsTestMotionResult3D, feet: Vector3, highest: float, keeps_edges: bool
) -> Ground:
	var best: Ground = null
	var sum := Vector3.ZERO
	for index in hit.get_collision_count():
		var normal := hit.get_collision_normal(index)
		sum += normal
		if best == null or normal.y > best.normal.y:
			var point := hit.get_collision_point(index)
			best = Ground.new(hit.get_collider(index), hit.get_collider_rid(index), point, normal)
	if best == null:
		return null
	var inward := -(best.normal * _LEVEL).normalized()
	var heading := inward.dot(Vector3(_character.intent.x, 0.0, _character.intent.y))
	if is_walkable(best.normal):
		var is_walking_off := heading < 0.0 and best.normal.y < _EDGE_COSINE and not keeps_edges
		return null if is_walking_off and not _is_near_floor(feet, 0.0) else best
	var tread: Ground = _tread_beside(best, highest) if heading > 0.0 or keeps_edges else null
	if tread or highest < INF:
		return tread
	if is_walkable(sum.normalized()):  # wedged in a trough of steep faces
		best.normal = Vector3.UP
		return best
	return _ray_down(feet + Vector3.UP * _slack(), 3.0 * _slack())


## The flat top that a steep contact is the edge of, or null.
func _tread_beside(edge: Ground, highest: float) -> Ground:
	if edge.normal.y < 0.01:
		return null
	var inward := -(edge.normal * _LEVEL).normalized()
	var top := minf(highest, edge.point.y + _character.radius / 2.0)
	for inset in _TREAD_INSETS:
		var start := edge.point + inward * inset * _character.radius
		start.y = top
		var tread := _ray_down(start, top - edge.point.y + _slack())
		if tread:
			return tread
	return null


## Null unless the ray hits walkable ground.
func _ray_down(start: Vector3, reach: float) -> Ground:
	var ray := PhysicsRayQueryParameters3D.create(
		start, start + Vector3.DOWN * reach, _character.collision_mask, [_character.get_rid()]
	)
	var hit := _character.get_world_3d().direct_space_state.intersect_ray(ray)
	if hit.is_empty() or not is_walkable(hit.normal):
		return null
	return Ground.new(hit.collider, hit.rid, hit.position, hit.normal)


func _cast(feet: Vector3, motion: Vector3) -> PhysicsTestMotionResult3D:
	var result := PhysicsTestMotionResult3D.new()
	_query.from = Transform3D(_character.global_basis, feet)
	_query.motion = motion
	_query.margin = _character.safe_margin
	PhysicsServer3D.body_test_motion(_character.get_rid(), _query, result)
	return result


func _slack() -> float:
	return _SLACK * _character.radius


static func _most_opposed(hit: PhysicsTestMotionResult3D, motion: Vector3) -> int:
	var best := 0
	for index in hit.get_collision_count():
		if hit.get_collision_normal(index).dot(motion) < hit.get_collision_normal(best).dot(motion):
			best = index
	return best
