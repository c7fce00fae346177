"""The top-level folder `sim` under a second name, which a user's own `sim.py` cannot hide.

A module with a `__path__` is a package, so `armscout._sim.envs` is the folder `sim/envs`. pip and colcon both
put `sim` beside `armscout`, as a checkout has it.
"""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "sim")]
