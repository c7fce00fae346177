"""The agent `scout`: it practises in a learning episode, and reaches a target in any other."""

from collections.abc import Mapping
from importlib import import_module

import numpy as np

from armscout_calibration.diagnosis.verdict import diagnose
from armscout_calibration.estimation.dynamics import SURPRISES
from armscout_calibration.estimation.geometry import Geometry
from armscout_calibration.measurements.points import Sightings
from armscout_calibration.practice.body import Body, Script
from armscout_calibration.practice.fit_check import check_fit
from armscout_calibration.practice.hand_finder import HandFinder
from armscout_calibration.practice.hand_watch import SignalWatch
from armscout_calibration.practice.session import forget_what_changed, practise
from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.errors import RunError
from armscout_core.kinematics.fingers import Fingers
from armscout_core.kinematics.poses import HandPose
from armscout_core.learning.abilities import HandWatch, SelfModel
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.learning.work import ReachMap, Work
from armscout_core.robot.calibrated_model import LearnedArm
from armscout_core.robot.faults import Diagnosis
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_core.tasks.task import Observation, Task
from armscout_motion.planning.near_home import LAST_RESORT, USUAL
from emuq_node.scout.config import ScoutConfig

TARGET_DRAWS = 100
NOT_PRACTISED = Diagnosis(problem="it has not practised")


def require_fit(task: Task, config: ScoutConfig) -> RecoverTask:
    return RecoverTask.of(task, config.agent, "agent")


class Scout(Agent, SelfModel):
    acts_every_period = True  # so that it is told the torque that was applied

    def __init__(self, task: Task, config: ScoutConfig) -> None:
        super().__init__(task, config)
        self.config, self._task = config, require_fit(task, config)
        self._body, self._diagnosis = Body(self._task), NOT_PRACTISED
        self._sensing = config.sensing  # outside practice
        self._is_carrying = False
        self.hold()

    @property
    def self_model(self) -> SelfModel:
        return self

    def begin_episode(self, plan: EpisodePlan) -> None:
        """Each practice starts from nothing, because the arm may have changed since the last."""
        super().begin_episode(plan)
        if not plan.learning:
            self._start(self._reach(plan.goal))
            return
        body = Body(self._task)
        self._body, self._diagnosis = body, NOT_PRACTISED
        finder = HandFinder(body, self.config.sensing, self.config.reward_latency, plan.rng, learning=True)
        self._start(practise(body, finder, self.config, plan.rng), finder)

    def act(self, observation: Observation) -> Array:
        body, finder = self._body, self._finder
        body.feel(Senses.of(observation.state), learning=self._is_learning)
        if self._is_carrying and not self._is_learning:
            body.dynamics.forget_window()
        finder.listen()
        if finder.has_heard and not self._diagnosis.problem:
            self._watch.step()
        next(self._script, None)
        return np.concatenate([body.request() / self._task.law.envelope.max_torque, finder.goal])

    def end_episode(self) -> dict[str, float]:
        body, problem = self._body, self.signal_problem
        body.posterior.settle(self.plan.rng)
        if forget_what_changed(body):
            body.posterior.settle(self.plan.rng)
        self._diagnosis = diagnose(body, problem)
        body.dynamics.surprises[:], body.stuck_joint, body.slip = 0, None, None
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
            "diagnosis": np.frombuffer(self._diagnosis.model_dump_json().encode(), np.uint8),
        }
        learned = LearnedArm(self.frame_corrections, body.dynamics.torques, body.seized_at)
        return own | learned.tensors() | body.posterior.sightings.tensors() | body.dynamics.tensors()

    def restore(self, tensors: Mapping[str, Array]) -> None:
        body, layout = self._body, self._body.posterior.geometry.layout
        body.posterior.geometry = Geometry(layout, tensors["errors"].reshape(layout.size))
        body.posterior.sightings = Sightings.restored(tensors)
        body.dynamics.restore(tensors)
        body.seized_at[:] = tensors["seized_at"]
        body.use_what_moves()
        self._diagnosis = Diagnosis.model_validate_json(tensors["diagnosis"].tobytes())
        self.hold()

    def adopt(self, body: Body, diagnosis: Diagnosis) -> None:
        """Takes what a recording has shown, in place of a practice."""
        self._body, self._diagnosis = body, diagnosis
        self.hold()

    @property
    def diagnosis(self) -> Diagnosis:
        return self._diagnosis

    @property
    def frame_corrections(self) -> Array:
        return self._body.posterior.geometry.frame_corrections

    @property
    def signal_problem(self) -> str | None:
        return self._finder.problem

    @property
    def seconds_waited(self) -> float:
        return self._finder.seconds_waited

    @property
    def hand_watch(self) -> HandWatch:
        return self._watch

    def listen_to(self, sensing: Sensing) -> None:
        is_new, self._sensing = sensing != self._sensing, sensing
        if is_new and not self._is_learning:
            self._listen(None)

    @property
    def has_arrived(self) -> bool | None:
        return self._has_arrived

    @property
    def change(self) -> str | None:
        body, names = self._body, self._task.arm.joint_names
        if self._is_learning:
            return None
        if body.stuck_joint is not None:
            return f"{names[body.stuck_joint]} does not follow its torque"
        for joint in np.flatnonzero(body.dynamics.surprises >= SURPRISES):
            return f"{names[joint]} no longer moves as it did in practice"
        return body.slip

    def sighting_errors(self) -> tuple[Array, Array]:
        posterior = self._body.posterior
        return posterior.uncorrected_misfits(), posterior.misfits()

    def believed_hand(self, position: Array) -> Array:
        return self._body.believed_hand(position)

    def hand_pose(self, position: Array) -> HandPose:
        return self._body.hand_pose(position)

    def expected_errors(self, positions: Array) -> Array:
        return self._body.posterior.hand_doubts(positions)

    def can_practise_from(self, position: Array) -> bool:
        body = self._body
        is_near_home = (self._task.law.range.excess(position)[body.mover.is_usable] < 0).all()
        return bool(is_near_home) and body.planner.is_clear(position, position)

    def reach_map(self) -> ReachMap:
        from armscout_motion.reach_map import reach_map

        self._recall_doubts()
        return reach_map(self._body)

    def prepare_work(self) -> None:
        try:
            import_module("armscout_motion.server")
        except ModuleNotFoundError as error:
            advice = "Install armscout again; ompl and toppra come with it on Linux only"
            raise RunError(
                f"scout plans its motions with {error.name}, which is missing. {advice}"
            ) from error
        self._recall_doubts()
        if self._task.arm.profile.gripper:
            Fingers(self._task.arm.profile)  # which refuses a name that the model lacks

    def new_work(self, law: SafetyLaw, position: Array) -> Work:
        from armscout_motion.server import MotionServer

        body = self._body
        if body.stuck_joint is not None:
            body.mover.is_usable[body.stuck_joint] = False
        if body.slip:  # so that it goes home with the wide margins of an arm that has never practised
            body.posterior.sightings = Sightings.none(len(position))
            body.posterior.recall_doubts(np.random.default_rng(self.config.seed))
        return MotionServer(body, law, position, self._take_over)

    def carry(self, is_carrying: bool) -> None:
        self._is_carrying = is_carrying

    def draw_target(self, rng: np.random.Generator) -> Array:
        body, task = self._body, self._task
        start = self.believed_hand(np.where(np.isnan(body.seized_at), task.home, body.seized_at))
        for _ in range(TARGET_DRAWS):
            pose = body.planner.within_ranges(task.draw_pose(rng))
            if task.is_fair_target(self.believed_hand(pose), start) and body.planner.is_clear(pose, pose):
                return self.believed_hand(pose)
        return start

    def hold(self) -> None:
        self._start(self._stay())

    def go_home(self) -> None:
        self._start(self._go_home())

    def check_fit(self) -> None:
        self._start(self._check_fit())

    def _start(self, script: Script[None], practice_finder: HandFinder | None = None) -> None:
        self._body.begin()
        self._script, self._is_learning = script, practice_finder is not None
        self._has_arrived: bool | None = None
        self._listen(practice_finder)

    def _listen(self, finder: HandFinder | None) -> None:
        body, rng = self._body, np.random.default_rng(self.config.seed)
        self._finder = finder or HandFinder(
            body, self._sensing, self.config.reward_latency, rng, learning=False
        )
        self._watch = SignalWatch(body, self._finder)

    def _recall_doubts(self) -> None:
        """A checkpoint keeps the sightings, and not the posterior's samples."""
        if not self._body.posterior.doubts.any():
            self._body.posterior.recall_doubts(np.random.default_rng(self.config.seed))

    def _take_over(self, script: Script[None]) -> None:
        """Unlike `_start`, in the middle of a motion."""
        self._script = script

    def _check_fit(self) -> Script[None]:
        yield from check_fit(self._body, lambda: self._watch, np.random.default_rng(self.config.seed))
        self._has_arrived = True

    def _stay(self) -> Script[None]:
        yield

    def _go_home(self) -> Script[None]:
        body = self._body
        home = np.where(body.mover.is_usable, self._task.home, body.senses.position)
        for care in (USUAL, LAST_RESORT):
            if waypoints := (yield from body.planner.way_to(home, np.random.default_rng(0), care)):
                break
        yield from self._follow(waypoints, miss=0.0)

    def _reach(self, target: Array) -> Script[None]:
        route = yield from self._body.planner.route_to(target, self.plan.rng)
        yield from self._follow(route.waypoints, route.miss)

    def _follow(self, waypoints: list[Array], miss: float) -> Script[None]:
        body, tolerance = self._body, self._task.definition.tolerance
        if self._diagnosis.problem:  # an untrusted model moves nothing
            waypoints = []
        for waypoint in waypoints:
            if not (yield from body.move(waypoint)):
                self._has_arrived = False
                return
        yield from body.settle(2.0)
        off = np.linalg.norm(
            body.believed_hand(body.senses.position) - body.believed_hand(body.mover.leg.end)
        )
        self._has_arrived = bool(waypoints and miss + off <= tolerance)
