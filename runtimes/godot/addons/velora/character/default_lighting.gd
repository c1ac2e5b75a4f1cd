extends RefCounted
## Lights a level that is run by itself. A .glb from Velora has no lights, so it would be black.


static func add_if_unlit(camera: Camera3D) -> void:
	if not camera.is_inside_tree():
		return
	var world := camera.get_world_3d()
	var lights := camera.get_viewport().find_children("*", "Light3D", true, false)
	if world.environment or world.fallback_environment or camera.environment or lights:
		return
	var sun := DirectionalLight3D.new()
	sun.top_level = true
	sun.rotation_degrees = Vector3(-55.0, 35.0, 0.0)
	sun.light_energy = 0.8
	sun.shadow_enabled = true
	camera.add_child(sun)
	var environment := Environment.new()
	environment.background_mode = Environment.BG_SKY
	environment.sky = Sky.new()
	environment.sky.sky_material = ProceduralSkyMaterial.new()
	environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC
	world.fallback_environment = environment
