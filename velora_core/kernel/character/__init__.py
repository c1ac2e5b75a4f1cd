"""The character controller: a kinematic body that slides, follows the ground and climbs steps.

Start at character_step.py. Functions here act on the character in `world.move_context`.
"""
