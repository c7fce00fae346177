"""What has the arm while all is well: a policy's episodes and goals, or an agent's own routine."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity, ControlContext
from armscout_core.control.events import Reporter
from armscout_core.control.practice_link import PracticeLink
from armscout_core.control.reward_link import RewardLink
from armscout_core.goals.queue import GoalQueue
from armscout_core.goals.results import Reply
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.run import Run
from armscout_core.robot.faults import Diagnosis, Kind

NO_PATH = np.empty((0, 3))
LEAST_APPROACH = 0.6  # s before a newer goal takes over, or a goal that moves would only ever be planned for


@dataclass(frozen=True)
class Agenda:
    """What comes before the goals."""

    learn: bool
    eval_episodes: int = 0
    autoplay: bool = False  # go on evaluating until the first goal arrives
    reset_scene: Callable[[int], Future[None]] | None = None  # places the object by a seed
    practice_link: PracticeLink | None = None  # on a recover task
    reward_link: RewardLink | None = None  # with `reward_topic`
    same_arm: bool = False  # whether the user has stated that a stored geometry is this arm's


class Suspect(NamedTuple):
    """A fault that a practice has shown so far. Unlike a diagnosed one, it may yet turn out wrong."""

    kind: Kind
    joint: int  # from 1
    size: float


class Insight:
    """What a routine shows of its work to onlookers. Asking takes about a ms at most, and changes nothing."""

    def __init__(self, run: Run, agenda: Agenda) -> None:
        self._run, self._agenda = run, agenda

    def share_done(self) -> float | None:
        """Of the training or the practice that is under way, from 0 to 1."""
        return self._run.share_done if self._agenda.learn and not self._run.is_trained else None

    def suspects(self) -> list[Suspect] | None:
        """None outside a practice."""
        return None

    def diagnosis(self) -> Diagnosis | None:
        """Of the model that the arm now moves by, if a practice has given it one."""
        return None

    def planned_path(self) -> Array:
        """(k, 3) m: the hand's way in the present motion. It stays the same object while that lasts."""
        return NO_PATH


@dataclass(frozen=True)
class RoutineSetup:
    """What a controller gives its routine."""

    run: Run
    agenda: Agenda
    context: ControlContext
    goals: GoalQueue
    report: Reporter
    offer: Callable[[Insight], None]  # for a routine that has more to show than its training


class Routine(ABC):
    """A controller's work on one run: it learns, evaluates, and then serves goals."""

    commands: Activity[None]  # which never ends
    is_serving = False  # whether a goal is served at once

    @property
    @abstractmethod
    def status(self) -> str:
        """What it is doing, for a person."""

    @abstractmethod
    def preview(self, pose: HandPose, tolerance: Tolerance, reply: Reply) -> None:
        """Replies with what would become of a goal that the task has not refused."""

    def reference(self) -> tuple[Array, Array] | None:
        """The angles and the velocities (n,) of the planned motion that serves a goal, if there is one."""
        return None


class RoutineFactory(ABC):
    """An agent that a node runs by its own routine, instead of asking it for one action after another."""

    @abstractmethod
    def new_routine(self, setup: RoutineSetup) -> Routine: ...
