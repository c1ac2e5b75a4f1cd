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
	# The Compatibility renderer adds a light that casts shadows after gamma, where it counts more.
	var is_compatible := RenderingServer.get_current_rendering_method() == "gl_compatibility"
	sun.light_energy = 0.1 if is_compatible else 0.7
	sun.shadow_enabled = true
	camera.add_child(sun)
	var environment := Environment.new()
	environment.background_mode = Environment.BG_SKY
	environment.sky = Sky.new()
	environment.sky.sky_material = ProceduralSkyMaterial.new()
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color(0.6, 0.62, 0.66)
	world.fallback_environment = environment
