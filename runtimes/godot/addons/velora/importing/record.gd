@tool
extends RefCounted
## One object of world JSON, with checked getters that convert lengths to metres.
##
## A getter never fails. It notes the fault in [member faults], which the records of a file share,
## and returns a harmless value. A null counts as a missing key.

const Record := preload("record.gd")

var faults: Array[String] = []
## The length of the file's unit in metres. Records that are read from this one inherit it.
var unit := 1.0

var _data: Dictionary
var _place := ""


func _init(data := {}) -> void:
	_data = data


func has(key: Variant) -> bool:
	return _data.get(key) != null


func raw(key: Variant) -> Variant:
	return _data.get(key)


func size() -> int:
	return _data.size()


## Notes a fault. [param complaint] completes a sentence about the key.
func fail(key: Variant, complaint: String) -> void:
	faults.append("%s %s" % [_place_of(key), complaint])


## With no [param fallback], the key is required.
func number(key: Variant, fallback := NAN) -> float:
	var value: Variant = _data.get(key)
	if (value is float or value is int) and is_finite(value):
		return value
	if value != null or is_nan(fallback):
		fail(key, "must be a number")
	return 1.0 if is_nan(fallback) else fallback


func positive(key: Variant) -> float:
	var value := number(key)
	if value <= 0.0:
		fail(key, "must be greater than 0")
	return value if value > 0.0 else 1.0


## A quantity with one factor of length, such as a speed or a force. [param fallback] is in metres.
func length(key: Variant, fallback := NAN) -> float:
	return number(key, fallback / unit) * unit


func flag(key: Variant, fallback := false) -> bool:
	return _typed(key, TYPE_BOOL, fallback, "true or false")


func text(key: Variant, fallback := "") -> String:
	return _typed(key, TYPE_STRING, fallback, "text")


func direction(key: Variant, fallback := Vector3.ZERO) -> Vector3:
	if not has(key):
		return fallback
	var parts := _numbers(key, 3)
	return Vector3(parts[0], parts[1], parts[2])


## A position or a linear velocity.
func vector(key: Variant) -> Vector3:
	return direction(key) * unit


func rotation(key: Variant) -> Quaternion:
	if not has(key):
		return Quaternion.IDENTITY
	var parts := _numbers(key, 4)
	var value := Quaternion(parts[0], parts[1], parts[2], parts[3])
	if value.length() < 1e-3:
		fail(key, "must be a rotation")
		return Quaternion.IDENTITY
	return value.normalized()


func pose() -> Transform3D:
	return Transform3D(Basis(rotation("rotation")), vector("position"))


func child(key: Variant) -> Record:
	return _part(key, _typed(key, TYPE_DICTIONARY, {}, "an object"))


## A list, as a record whose keys are the indices.
func list(key: Variant) -> Record:
	var items: Array = _typed(key, TYPE_ARRAY, [], "a list")
	var indexed := {}
	for index in items.size():
		indexed[index] = items[index]
	return _part(key, indexed)


func children(key: Variant) -> Array[Record]:
	var items := list(key)
	var records: Array[Record] = []
	for index in items.size():
		records.append(items.child(index))
	return records


## The settings of each of this body's behaviours of a type.
func behaviors(type: String) -> Array[Record]:
	var found: Array[Record] = []
	if has("behaviors"):
		for each in children("behaviors"):
			if each.text("type") == type:
				found.append(each.child("settings"))
	return found


## The first of [method behaviors], or null.
func behavior(type: String) -> Record:
	var found := behaviors(type)
	return found[0] if found else null


func _numbers(key: Variant, count: int) -> Array:
	var value: Variant = _data.get(key)
	if value is Array and value.size() == count and value.all(_is_number):
		return value
	fail(key, "must be a list of %d numbers" % count)
	return [0.0, 0.0, 0.0, 1.0]


static func _is_number(value: Variant) -> bool:
	return (value is float or value is int) and is_finite(value)


func _typed(key: Variant, type: Variant.Type, fallback: Variant, words: String) -> Variant:
	var value: Variant = _data.get(key)
	if typeof(value) == type:
		return value
	if value != null:
		fail(key, "must be " + words)
	return fallback


func _part(key: Variant, data: Dictionary) -> Record:
	var part := Record.new(data)
	part.faults = faults
	part.unit = unit
	part._place = _place_of(key)
	return part


func _place_of(key: Variant) -> String:
	if key is int:
		return "%s[%d]" % [_place, key]
	return "%s.%s" % [_place, key] if _place else str(key)
