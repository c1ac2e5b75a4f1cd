"""Converts Blender's friction, restitution and damping to equivalent Velora values.

Friction f becomes f², since Blender multiplies a pair's values and Velora takes their geometric
mean. Damping d becomes a drag of -ln(1 - d).

No conversion of restitution fits every pair. Bounces off the scenery keep Blender's product when
all the dynamic bodies share one value, or all the scenery does. Otherwise a dynamic body takes its
product with the bounciest scenery. Bodies that are more than 0.05 off for some pair get a notice.
Blender itself does not hold to the product: with 0.5 on 0.6, a ball dropped from 2 to 10 m kept
between 0.11 and 0.35 of its speed in Blender 4.5. In Velora it keeps 0.30.
"""

import math
from collections import Counter
from dataclasses import dataclass

# Blender's damping of 1 stops a body at once. This drag, in 1/s, leaves 1/4000 of the speed after a
# step of 1/120 s.
_FULL_DRAG = 1000.0
# A pair of bodies is reported if its combined restitution changes by more than this.
_BOUNCE_TOLERANCE = 0.05


def friction_from(friction: float) -> float:
    """Square the friction: Blender uses a * b for a pair, and Velora sqrt(a² * b²)."""
    return friction**2


def drag_from(damping: float) -> float:
    """Solve exp(-drag) = 1 - damping: the fraction of the speed that is left after one second."""
    return -math.log1p(-damping) if damping < 1 else _FULL_DRAG


@dataclass(frozen=True)
class RestitutionMap:
    """Maps restitution values. Blender uses a * b for a pair and Velora max(a, b).

    No mapping is exact for all pairs, so this one favours the most visible case: dynamic bodies
    that hit scenery. That is exact if all the dynamic bodies share one value, or all the scenery
    does.
    """

    movers: Counter[float]  # the number of dynamic bodies with each value
    scenery: set[float]

    def of_mover(self, bounce: float) -> float:
        if not self.scenery:
            return min(bounce**2, 1.0)
        # If all dynamic bodies share one value, give them the smallest product, so that the
        # scenery's value wins max(a, b) in every pair.
        pick = min if len(self.movers) == 1 else max
        return min(bounce * pick(self.scenery), 1.0)

    def of_scenery(self, bounce: float) -> float:
        return min(bounce * min(self.movers, default=bounce), 1.0)

    def inexact(self) -> set[float]:
        """Return the dynamic bodies' values whose result in some pair differs from Blender's."""
        partners = [(other, self.of_scenery(other)) for other in self.scenery]
        movers = {bounce: self.of_mover(bounce) for bounce in self.movers}
        return {
            bounce
            for bounce, own in movers.items()
            for other, theirs in (*partners, *movers.items())
            if abs(max(own, theirs) - bounce * other) > _BOUNCE_TOLERANCE
            and own >= theirs
            and (other != bounce or self.movers[bounce] > 1 or (other, theirs) in partners)
        }
