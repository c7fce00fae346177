"""The targets that `scout` draws for itself in a node, to be scored on or to show that it works."""

from collections.abc import Callable

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.context import Activity
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.learning.episode import Episode, target_seed
from emuq_node.scout.arrival import Arrival
from emuq_node.scout.runner import Runner


class OwnTargets:
    """Plays evaluation episodes, each from home, and judges them by the hand signal if there is one."""

    def __init__(self, runner: Runner, is_unwanted: Callable[[], bool]) -> None:
        """`is_unwanted` says that a sender's goal must have the arm instead."""
        self._runner, self._is_unwanted = runner, is_unwanted
        self._scout, self._task, self._run = runner.scout, runner.task, runner.setup.run
        self._context, self._report = runner.setup.context, runner.setup.report

    def play(self, number: int) -> Activity[bool]:
        """From home. Returns whether nothing cut it short."""
        self._runner.status = "going home"
        self._context.hold_here()
        rng = np.random.default_rng(target_seed(self._run.config.seed, "evaluation", number))
        target = yield from self._context.slowly(lambda: self._scout.near_home.draw_target(rng))
        self._scout.go_home()
        self._runner.feed.begin()
        is_whole = yield from self._runner.drive(self._is_motion_over)
        if not is_whole or self._is_called_off():
            yield from self._break_off(is_whole)
            return False
        return (yield from self._attempt(number, target))

    def _attempt(self, number: int, target: Array) -> Activity[bool]:
        """Returns whether nothing cut it short."""
        runner = self._runner
        run, scout = self._run, self._scout
        runner.status = name = f"evaluation episode {number}"
        episode = Episode(run.agent, run.config.seed, "evaluation", number, target)
        self._report("episode_start", name, phase="evaluation", episode=number, goal=target.tolist())
        runner.feed.begin()
        is_whole = yield from runner.drive(self._is_motion_over, episode)
        errors, span, tolerance = None, self._context.span, Tolerance(self._task.tolerance)
        while is_whole and scout.has_arrived and not (errors or self._is_called_off()):
            yield runner.act()
            errors = Arrival(scout).errors(HandPose(target), tolerance)
            is_whole = not span.is_interrupted
        if not is_whole or self._is_called_off():
            self._report("episode_abandoned", f"{name} was cut short", phase="evaluation", episode=number)
            yield from self._break_off(is_whole)
            return False
        episode.success = bool(scout.has_arrived and errors and not errors.excess(tolerance))
        record = run.finish(episode)
        outcome = f"{'reached' if record.success else 'missed'} its target in {runner.feed.seconds:.1f} s"
        self._report("episode_end", f"{name} {outcome}", **record.model_dump(exclude_none=True))
        if scout.has_arrived is None:
            yield from self._break_off(is_whole)
        return True

    def _break_off(self, is_uninterrupted: bool) -> Activity[None]:
        if self._runner.service and is_uninterrupted:
            self._runner.service.server.brake()
        else:
            self._scout.hold()
        yield self._runner.act()

    def _is_motion_over(self) -> bool:
        return self._runner.is_motion_over or self._is_unwanted()

    def _is_called_off(self) -> bool:
        return bool(self._scout.change) or self._is_unwanted()
