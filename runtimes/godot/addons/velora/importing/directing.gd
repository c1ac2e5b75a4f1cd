@tool
extends RefCounted
## Adds what moves bodies by the clock or on cue: keyframes, releases and the actions of triggers.

const Record := preload("record.gd")

const _PLAYBACKS: Array[String] = ["forward", "reverse", "toggle", "hold"]


static func add(
	records: Dictionary[String, Record], bodies: Dictionary[String, CollisionObject3D]
) -> void:
	var motions: Dictionary[String, VeloraKeyframes] = {}
	for id in records:
		var keys := records[id].behavior("keyframes")
		var activation := records[id].behavior("activation")
		if keys and (activation or bodies[id] is not RigidBody3D):
			motions[id] = _keyframes(keys, bodies[id])
			bodies[id].add_child(motions[id])
		if activation and bodies[id] is RigidBody3D:
			var release := _release(activation, bodies)
			release.keyframes = motions.get(id)
			bodies[id].add_child(release)
	for id in records:
		for action in records[id].behaviors("trigger_action"):
			if bodies[id] is Area3D:
				bodies[id].add_child(_action(action, bodies, motions), true)


static func _keyframes(record: Record, body: Node3D) -> VeloraKeyframes:
	var motion := VeloraKeyframes.new()
	motion.name = "Keyframes"
	var times := record.list("times")
	var positions := record.list("positions")
	var rotations := record.list("rotations")
	if times.size() == 0 or positions.size() != times.size():
		record.fail("positions", "must have one item for each time")
	for index in times.size():
		if index > 0 and times.number(index) < motion.times[-1]:
			times.fail(index, "must not be before the time that it follows")
		motion.times.append(times.number(index))
		motion.positions.append(positions.vector(index))
		motion.rotations.append(rotations.rotation(index) if rotations.size() else body.quaternion)
	motion.loop = record.flag("loop")
	motion.is_paused = record.flag("is_paused")
	motion.teleport_speed = record.length("teleport_speed", INF)
	return motion


static func _release(
	record: Record, bodies: Dictionary[String, CollisionObject3D]
) -> VeloraRelease:
	var release := VeloraRelease.new()
	release.name = "Release"
	var is_held := record.flag("is_animated") or record.flag("is_frozen")
	release.release_time = INF if is_held else record.number("release_time", 0.0)
	release.release_window = maxf(record.number("release_window", 1.0 / 24.0), 1e-3)
	release.wait_for = _named(record, "wait_for", bodies) as Area3D
	release.waits_for_other = record.flag("waits_for_other")
	release.velocity = record.vector("velocity")
	release.angular_velocity = record.direction("angular_velocity")
	return release


static func _action(
	record: Record,
	bodies: Dictionary[String, CollisionObject3D],
	motions: Dictionary[String, VeloraKeyframes]
) -> VeloraTriggerAction:
	var action := VeloraTriggerAction.new()
	action.name = "Action"
	var playback := _PLAYBACKS.find(record.text("playback", "forward"))
	if playback < 0:
		record.fail("playback", "is unknown")
	action.playback = maxi(playback, 0) as VeloraTriggerAction.Playback
	if _named(record, "target", bodies):
		action.target = motions.get(record.text("target"))
	action.requires = _named(record, "requires", bodies) as Area3D
	action.is_checkpoint = record.flag("is_checkpoint")
	action.respawns = record.flag("respawns")
	action.launch_velocity = record.vector("launch_velocity")
	action.is_collectible = record.flag("is_collectible")
	action.reacts_to_bodies = record.flag("reacts_to_bodies")
	return action


static func _named(
	record: Record, key: String, bodies: Dictionary[String, CollisionObject3D]
) -> CollisionObject3D:
	if record.has(key) and record.text(key) not in bodies:
		record.fail(key, "names no body")
	return bodies.get(record.text(key)) if record.has(key) else null
