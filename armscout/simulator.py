"""The one way to the simulator: through `armscout._sim`, which type checkers cannot follow."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim import api as sim
else:
    from armscout._sim import api as sim

__all__ = ["sim"]
