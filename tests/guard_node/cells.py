"""Stand-ins for the Jaco and for a drafted arm, whose motion is kept."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from armscout.drafting.command import draft
from rigs.cell import Cell
from tests.helpers import ROOT

DESK_ARM = str(ROOT / "docs" / "examples" / "desk_arm" / "urdf" / "desk_arm.urdf")


class WatchedCell(Cell):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.angles, self.velocities, advance = [], [], self.standin.plant.advance

        def watched_advance(torque, timesteps):
            truth = self.standin.plant.exact_state()
            self.angles.append(truth.position)
            self.velocities.append(truth.velocity)
            advance(torque, timesteps)

        self.standin.plant.advance = watched_advance

    @property
    def furthest(self):
        """Degrees that any joint has been from where it began."""
        return np.degrees(np.abs(np.array(self.angles) - self.angles[0]).max())


@cache
def _desk_arms_draft():
    with TemporaryDirectory() as folder:
        draft(DESK_ARM, Path(folder) / "desk.yaml", None, None)
        return (Path(folder) / "desk.yaml").read_text()


def desk_arm(folder, driver, **entry):
    """The path of a confirmed draft, and its guessed rotor inertias. It can outweigh its task's torque."""
    path, profile = folder / "desk.yaml", yaml.safe_load(_desk_arms_draft()) | {"draft": False}
    profile["model"]["file"] = DESK_ARM
    drivers = profile["hardware"]["drivers"]
    drivers[driver] = drivers["ros2_control"] | entry
    path.write_text(yaml.safe_dump(profile))
    return str(path), profile["model"]["rotor_inertias"]
