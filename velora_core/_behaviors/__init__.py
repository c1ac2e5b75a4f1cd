"""The built-in behaviours: keyframed motion, buoyancy, foils and vehicles."""
