"""The agent `scout`: it practises in a learning episode, and reaches a target in any other."""

from collections.abc import Mapping

import numpy as np

from armscout_core.arrays import Array
from armscout_core.learning.abilities import SelfModel
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.robot.faults import Diagnosis, FoundFault
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_core.tasks.task import Observation, Task
from emuq_node.scout.body import Body, Script
from emuq_node.scout.config import ScoutConfig
from emuq_node.scout.dynamics import SURPRISES
from emuq_node.scout.dynamics_diagnosis import diagnose_dynamics
from emuq_node.scout.geometry import Geometry
from emuq_node.scout.geometry_diagnosis import diagnose_geometry
from emuq_node.scout.practice import Practice
from emuq_node.scout.sightings import Sightings

SURVEY_POSES = 40
SEIZED_DOUBT = 0.00033  # rad: the encoders' noise, at 90%
NOT_PRACTISED = Diagnosis(problem="it has not practised")


def require_fit(task: Task, config: ScoutConfig) -> RecoverTask:
    return RecoverTask.of(task, config.agent, "agent")


class Scout(Agent, SelfModel):
    def __init__(self, task: Task, config: ScoutConfig) -> None:
        super().__init__(task, config)
        self.config, self._task = config, require_fit(task, config)
        self._body, self._diagnosis = Body(self._task), NOT_PRACTISED
        self._practice: Practice | None = None
        self._script: Script[None] = self._stay()
        self._has_arrived: bool | None = None

    @property
    def self_model(self) -> SelfModel:
        return self

    def begin_episode(self, plan: EpisodePlan) -> None:
        """Each practice starts from nothing, because the arm may have changed since the last."""
        super().begin_episode(plan)
        if plan.learning:
            self._body, self._diagnosis = Body(self._task), NOT_PRACTISED
        self._practice = Practice(self._body, self.config, plan.rng) if plan.learning else None
        self._start(self._practice.script if self._practice else self._reach(plan.goal))

    def act(self, observation: Observation) -> Array:
        body, practice = self._body, self._practice
        body.feel(Senses.of(observation.state), learning=practice is not None)
        if practice:
            practice.listen()
        next(self._script, None)
        shares = body.request() / self._task.law.envelope.max_torque
        return np.concatenate([shares, practice.goal if practice else self._task.start])

    def end_episode(self) -> dict[str, float]:
        body, problem = self._body, self.signal_problem
        body.posterior.settle(self.plan.rng)
        self._practice, self._diagnosis = None, self._diagnose(problem)
        self.hold()
        misfits = body.posterior.misfits()
        return {
            "sightings": len(misfits),
            "median_misfit_m": float(np.median(misfits)) if len(misfits) else 0.0,
        }

    def tensors(self) -> dict[str, Array]:
        body = self._body
        own = {
            "errors": body.posterior.geometry.errors,
            "seized_at": body.seized_at,
            "diagnosis": np.frombuffer(self._diagnosis.model_dump_json().encode(), np.uint8),
        }
        return own | body.posterior.sightings.tensors() | body.dynamics.tensors()

    def restore(self, tensors: Mapping[str, Array]) -> None:
        body, layout = self._body, self._body.posterior.geometry.layout
        body.posterior.geometry = Geometry(layout, tensors["errors"].reshape(layout.size))
        body.posterior.sightings = Sightings.restored(tensors)
        body.dynamics.restore(tensors)
        body.seized_at[:] = tensors["seized_at"]
        body.use_what_moves()
        self._diagnosis = Diagnosis.model_validate_json(tensors["diagnosis"].tobytes())

    @property
    def diagnosis(self) -> Diagnosis:
        return self._diagnosis

    @property
    def slips(self) -> Array:
        return self._body.posterior.geometry.slips

    @property
    def signal_problem(self) -> str | None:
        return self._practice.problem if self._practice else None

    @property
    def has_arrived(self) -> bool | None:
        return self._has_arrived

    @property
    def change(self) -> str | None:
        body, names = self._body, self._task.arm.joint_names
        if body.stuck_joint is not None and not self._practice:
            return f"{names[body.stuck_joint]} does not follow its torque"
        for joint in np.flatnonzero(body.dynamics.surprises >= SURPRISES):
            return f"{names[joint]} no longer moves as it did in practice"
        return None

    def believed_hand(self, position: Array) -> Array:
        return self._body.believed_hand(position)

    def hold(self) -> None:
        self._practice = None
        self._start(self._stay())

    def go_home(self) -> None:
        self._practice = None
        self._start(self._go_home())

    def _start(self, script: Script[None]) -> None:
        self._body.begin()
        self._script, self._has_arrived = script, None

    def _stay(self) -> Script[None]:
        yield

    def _go_home(self) -> Script[None]:
        body = self._body
        home = np.where(body.driver.is_usable, self._task.home, body.senses.position)
        waypoints = yield from body.planner.way_to(home, np.random.default_rng(0))
        yield from self._follow(waypoints, miss=0.0)

    def _reach(self, target: Array) -> Script[None]:
        route = yield from self._body.planner.route_to(target, self.plan.rng)
        yield from self._follow(route.waypoints, route.miss)

    def _follow(self, waypoints: list[Array], miss: float) -> Script[None]:
        body, tolerance = self._body, self._task.definition.tolerance
        for waypoint in waypoints:
            if not (yield from body.move(waypoint)):
                self._has_arrived = False
                return
        yield from body.settle(2.0)
        off = np.linalg.norm(
            body.believed_hand(body.senses.position) - body.believed_hand(body.driver.leg.end)
        )
        self._has_arrived = bool(waypoints and miss + off <= tolerance)

    def _diagnose(self, signal_problem: str | None) -> Diagnosis:
        body, task, law = self._body, self._task, self._task.law
        rng, is_usable = np.random.default_rng(0), body.driver.is_usable
        poses = np.where(is_usable, [task.draw_pose(rng) for _ in range(SURVEY_POSES)], body.senses.position)
        diagnosis = diagnose_geometry(body.posterior, task.definition.tolerance, poses)
        limits = law.envelope.max_torque
        diagnosis.faults += diagnose_dynamics(
            body.dynamics, limits, task.arm.kinematics.damping * law.speed.most / 2 / limits
        )
        for joint in np.flatnonzero(~np.isnan(body.seized_at)).tolist():
            size = body.seized_at[joint] - task.home[joint]
            interval = size - SEIZED_DOUBT, size + SEIZED_DOUBT
            diagnosis.faults.append(FoundFault(kind="seized", joint=joint + 1, size=size, interval=interval))
        diagnosis.faults.sort(key=lambda fault: fault.joint or len(limits) + 1)
        if signal_problem:
            diagnosis.problem = signal_problem
        elif not len(body.posterior.sightings) and self.config.sensing == "reward":
            diagnosis.problem = (
                "no reward was ever found: at_goal is stuck at 0, or the hand is far from its model"
            )
        return diagnosis
