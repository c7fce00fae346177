"""`scout` with no camera, through the guard, and the forces of its touches by MuJoCo."""

import mujoco
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from armscout_core.description.model import HAND
from armscout_core.description.scenery import OBSTACLE, TABLE
from armscout_core.kinematics.hulls import carriers
from armscout_core.tasks.registry import task_from_arguments
from rigs.contacts import PAUSE, SPAN
from rigs.work import WorkCell

BOX = {"low": [-0.2, 0.35, 0], "high": [0, 0.6, 0.25], "touchable": True}  # m, beside a Jaco's usual work
BOOK = {"low": [-0.125, -0.125, 2], "high": [0.125, 0.125, 2.03]}  # which the profile has far overhead
MISHAPS = [
    "a table 5 cm higher",
    "a table 5 cm lower",
    "a table tilted by 2°",
    "a soft mat",
    "a book on the table",
    "a box 3 cm aside",
    "a box turned by 5°",
    "no box",
    "no table",
]


def for_touching(path):
    """Gives the profile there a floor 25 cm under its table, and a box beside its home."""
    task = task_from_arguments(
        task="recover" if "reach:" in path.read_text() else "jaco-recover", robot=str(path)
    )
    profile, size, (x, y, _) = yaml.safe_load(path.read_text()), task.links.lengths.sum(), task.start
    box = BOX
    if task.arm.profile.reach:  # met at a slant, so that the tip of a slim hand comes first
        corners, quarters = size * np.array([[0.2, 0.5], [0.65, 0.8]]), round(np.arctan2(y, x) / (np.pi / 2))
        corners = corners @ np.linalg.matrix_power([[0, 1], [-1, 0]], quarters % 4)
        low, high = [*corners.min(axis=0).tolist(), 0.0], [*corners.max(axis=0).tolist(), float(size / 4)]
        box = {"low": low, "high": high, "touchable": True}
    profile["obstacles"], profile["safety"]["box_low"][2] = {"box": box}, -0.25
    path.write_text(yaml.safe_dump(profile))
    return str(path)


class TouchCell(WorkCell):
    """Checked and enabled. `forces` gets each contact's N over 0.1 s, and `blows` counts other links'."""

    def __init__(self, faults="none", seed=0, driver=None, robot=None, task="jaco-recover", **arguments):
        super().__init__(faults, seed, driver, robot=robot, task=task, sensing="touch", **arguments)
        self.scout, self.blows, self.false_touches = self.controller.run.agent.controller, 0, 0
        self._pressing = []  # the s and the N of each timestep with a contact
        model = self.plant.model
        links, owners = carriers(model)
        assert links[-1] == model.body_weldid[model.site(HAND).bodyid[0]]
        self._is_other_link = np.isin(owners[model.geom_bodyid], links[:-1])
        self._advance, self.plant.advance = self.plant.advance, self._advance_and_measure
        if driver:
            self.enabled()

    @property
    def forces(self):
        seconds, forces = np.reshape(self._pressing, (-1, 2)).T
        span = round(SPAN / self.plant.model.opt.timestep)
        touches = np.split(forces, np.flatnonzero(np.diff(seconds) > PAUSE) + 1)
        return [float(np.convolve(each, np.ones(span) / span).max()) for each in touches if len(each)]

    def suffer(self, mishap):
        """Makes the true cell differ from its profile, which must have the obstacles `box` and `book`."""
        model, turn = self.plant.model, lambda *rotation: Rotation.from_rotvec(rotation, degrees=True)
        table, box, book = (model.geom(name) for name in (TABLE, f"{OBSTACLE}box", f"{OBSTACLE}book"))
        geom, shift, rotation = {
            "a table 5 cm higher": (table, [0, 0, 0.05], turn(0, 0, 0)),
            "a table 5 cm lower": (table, [0, 0, -0.05], turn(0, 0, 0)),
            "a table tilted by 2°": (table, [0, 0, 0], turn(-2, 0, 0)),
            "a soft mat": (table, [0, 0, 0.008], turn(0, 0, 0)),
            "a book on the table": (book, [0.15, -0.55, -2], turn(0, 0, 0)),
            "a box 3 cm aside": (box, [0.03, 0, 0], turn(0, 0, 0)),
            "a box turned by 5°": (box, [0, 0, 0], turn(0, 0, 5)),
            "no box": (box, [0, 0, -1], turn(0, 0, 0)),
            "no table": (table, [0, 0, -0.7], turn(0, 0, 0)),
        }[mishap]
        geom.pos, geom.quat, geom.sameframe = geom.pos + shift, rotation.as_quat(scalar_first=True), 0
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value  # whose bounds are now stale
        if mishap == "a soft mat":  # a touch sinks in by some mm
            table.priority, table.solref, table.solimp[:2] = 1, [0.07, 1], 0.5
        return self

    @property
    def can_work(self):
        return self.guard.passes_requests and not self.scout.model.diagnosis.problem

    def practised(self, until=lambda: False):
        """Until it is ready, or the guard has stopped it."""
        assert self.run(60, lambda: self.guard.passes_requests), self.guard.reason
        seconds = 2 * self.controller.run.config.practice_seconds
        self.run(seconds, lambda: self.controller.is_ready or not self.guard.passes_requests or until())
        return self

    def spot_check(self):
        """Asks for one as the service does, and returns the values of its event."""
        before, self.loop.practice.wants_spot_check = len(self.seen("spot_check")), True
        assert self.run(120, lambda: not self.loop.practice.wants_spot_check), self.events[-3:]
        return self.seen("spot_check")[before]

    def report(self, event, message, **values):
        if event == "touch":  # which comes a moment after it
            self.false_touches += not (self._pressing and self.plant.data.time - self._pressing[-1][0] < 1)
        super().report(event, message, **values)

    def _advance_and_measure(self, torque, timesteps):
        model, data, force = self.plant.model, self.plant.data, np.zeros(6)
        for count in [1] * timesteps if self.scout.sensor.is_pressing or data.ncon else [timesteps]:
            self._advance(torque, count)
            total = np.zeros(3)
            for index in range(data.ncon):
                mujoco.mj_contactForce(model, data, index, force)
                total += force[:3] @ data.contact.frame[index].reshape(3, 3)
            if data.ncon:
                self._pressing.append((data.time, np.linalg.norm(total)))
                self.blows += bool(self._is_other_link[data.contact.geom].any())
