"""Shows a simulation on objects, on bones and on instances, live and as a bake."""
