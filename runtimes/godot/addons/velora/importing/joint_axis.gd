@tool
extends RefCounted
## One of a joint's six coordinates: its range, and its motor or spring. Lengths are in metres.

const Record := preload("record.gd")

# A motor of unlimited force gets what gives its bodies this acceleration, in m/s² or rad/s².
const _MAX_ACCELERATION := 2000.0

var is_angular: bool
var lower := 0.0
var upper := 0.0
var has_motor := false
var has_spring := false
var target_position := 0.0
var target_velocity := 0.0
var stiffness := 0.0
var damping := 0.0
var max_force := INF

# The mass or the moment of inertia that a drive moves.
var _mass: float


func _init(angular: bool, mass: float) -> void:
	is_angular = angular
	_mass = mass


func is_locked() -> bool:
	return lower == upper


func is_free() -> bool:
	return lower == -INF and upper == INF


func is_driven() -> bool:
	return has_motor or has_spring


## Reads "locked", "free" or [low, high]. A null, or a null in the pair, is no limit.
func read_range(record: Record, key: Variant) -> void:
	if record.raw(key) is String and record.text(key) in ["locked", "free"]:
		upper = INF if record.text(key) == "free" else 0.0
		lower = -upper
		return
	var scale := 1.0 if is_angular else record.unit
	lower = record.list(key).number(0, -INF) * scale
	upper = record.list(key).number(1, INF) * scale
	if lower > upper:
		record.fail(key, "must be a low limit and then a high one")
	# Godot does not count whole turns.
	if is_angular and upper - lower >= TAU:
		lower = -INF
		upper = INF


func read_drive(drive: Record) -> void:
	if drive.size() == 0 or is_locked():
		return
	var scale := 1.0 if is_angular else drive.unit
	var gain_scale := drive.unit * drive.unit if is_angular else 1.0
	target_position = drive.number("target_position", 0.0) * scale
	target_velocity = drive.number("target_velocity", 0.0) * scale
	max_force = drive.number("max_force", drive.number("max_torque", INF)) * scale * gain_scale
	stiffness = drive.number("stiffness", 0.0) * gain_scale
	damping = drive.number("damping", 0.0) * gain_scale
	if drive.has("frequency"):
		var omega := TAU * drive.number("frequency")
		stiffness = _mass * omega * omega
		damping = 2.0 * _mass * omega * drive.number("damping_ratio", 1.0)
	has_spring = drive.has("frequency") or drive.has("stiffness") or drive.has("damping")
	has_motor = not has_spring
	if has_motor and max_force == INF:
		max_force = _mass * _MAX_ACCELERATION


## Friction is a motor that aims for rest.
func add_friction(force: float) -> void:
	if force > 0.0 and not is_locked() and not is_driven():
		has_motor = true
		max_force = force


func negate() -> void:
	var old_lower := lower
	lower = -upper
	upper = -old_lower
	target_position = -target_position
	target_velocity = -target_velocity


func shift(by: float) -> void:
	lower += by
	upper += by
	target_position += by
