"""`scout` as an agent, for runs, checkpoints and the Gymnasium environment."""

from collections.abc import Mapping

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.control.routine import Routine, RoutineFactory, RoutineSetup
from armscout_core.errors import RunError
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.joints import NANOSECONDS, ArmState, HandReading
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_core.tasks.task import Observation, Task
from emuq_node.scout.config import ScoutConfig
from emuq_node.scout.controller import ScoutController


def require_fit(task: Task, config: ScoutConfig) -> RecoverTask:
    return RecoverTask.of(task, config.agent, "agent")


class Scout(Agent, RoutineFactory):
    """A learning episode is a practice, and any other reaches a target. A node's routine skips `act`."""

    acts_every_period = True  # so that it is told the torque that was applied

    def __init__(self, task: Task, config: ScoutConfig) -> None:
        super().__init__(task, config)
        self._task, self._sensing = require_fit(task, config), config.sensing
        self.controller = ScoutController(self._task, config)

    @property
    def calibrated_model(self) -> CalibratedModel:
        return self.controller.model

    def begin_episode(self, plan: EpisodePlan) -> None:
        super().begin_episode(plan)
        if plan.learning:
            self.controller.practise(plan.rng)
        else:
            self.controller.reach(plan.goal, plan.rng)

    def act(self, observation: Observation) -> Array:
        command = self.controller.step(_state_of(Senses.of(observation.state), self._sensing))
        return np.concatenate(
            [command.effort / self._task.law.envelope.max_torque, self.controller.sensor.goal]
        )

    def end_episode(self) -> dict[str, float]:
        self.controller.end_practice(self.plan.rng)
        misfits = self.controller.calibrator.posterior.misfits()
        return {
            "sightings": len(misfits),
            "median_misfit_m": float(np.median(misfits)) if len(misfits) else 0.0,
        }

    def tensors(self) -> dict[str, Array]:
        return self.controller.calibrator.tensors()

    def restore(self, tensors: Mapping[str, Array]) -> None:
        controller = self.controller
        controller.calibrator.restore(tensors, controller.seeded_rng())
        controller.adopt(controller.calibrator)

    def new_routine(self, setup: RoutineSetup) -> Routine:
        try:
            from emuq_node.scout.routine import ScoutRoutine  # only a node needs OMPL
        except ModuleNotFoundError as error:
            advice = "Install armscout again; ompl comes with it on Linux only"
            raise RunError(
                f"scout plans its motions with {error.name}, which is missing. {advice}"
            ) from error
        return ScoutRoutine(self.controller, setup)


def _state_of(senses: Senses, sensing: Sensing) -> ArmState:
    stamp = round(senses.seconds * NANOSECONDS)
    reading = HandReading(
        stamp - round(senses.reading_age * NANOSECONDS), senses.reading, sensing != "marker"
    )
    return ArmState(
        stamp,
        senses.position,
        senses.velocity,
        applied=None if np.isnan(senses.applied).any() else senses.applied,
        hand_reading=reading if senses.has_reading else None,
    )
