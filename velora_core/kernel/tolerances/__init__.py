"""The thresholds that decide behaviour, by subject, each with its unit and its reason.

Most lengths are fractions of a *size*, so that a tile and a slab are treated alike. A pair's size
is the least width of its thinnest dynamic collider. Changing any of these changes results, and so
the pinned state hashes. Guards against rounding and division by zero stand where they are used.
Cache and thread tuning is in `kernel/tuning.py`.
"""
