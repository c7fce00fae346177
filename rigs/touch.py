"""`scout` with no camera, through the guard, and the forces of its touches by MuJoCo."""

import mujoco
import numpy as np

from armscout_core.description.model import HAND
from armscout_core.kinematics.hulls import carriers
from rigs.contacts import PAUSE, SPAN
from rigs.work import WorkCell

BOX = {"low": [-0.2, 0.35, 0], "high": [0, 0.6, 0.25], "touchable": True}  # m, beside a Jaco's usual work


class TouchCell(WorkCell):
    """Checked and enabled. `forces` gets each contact's N over 0.1 s, and `blows` counts other links'."""

    def __init__(self, faults="none", seed=0, driver=None, robot=None, task="jaco-recover", **arguments):
        super().__init__(faults, seed, driver, robot=robot, task=task, sensing="touch", **arguments)
        self.scout, self.blows = self.controller.run.agent.controller, 0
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

    def practised(self):
        """Until it is ready, or the guard has stopped it."""
        self.run(5, lambda: self.guard.passes_requests)
        self.run(
            2 * self.controller.run.config.practice_seconds,
            lambda: self.controller.is_ready or (self.seen("episode_start") and not self.guard.passes_requests),
        )
        return self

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
