"""One arm on the page: what is heard of it, as a picture."""

from dataclasses import replace
from typing import Any

import numpy as np

from armscout.live.hands import HandTrack
from armscout.live.scene import Scene
from armscout.live.situation import Situation
from armscout.viewing.feed import ArmFeed
from armscout.viewing.watcher import Watcher
from armscout_core.arrays import Array
from armscout_core.ros.events import Event
from armscout_core.tasks.arm_task import ArmTask

STALE = 0.6  # s without a joint state, after which the picture is not live


class ShownArm:
    """Joins the joint states with the estimated and the true hand, the plan and the faults."""

    def __init__(self, task: ArmTask, scene: Scene, watcher: Watcher, feed: ArmFeed) -> None:
        self.task, self.scene, self._watcher, self._feed = task, scene, watcher, feed
        self.estimated, self.true = HandTrack(), HandTrack()

    def close(self) -> None:
        self._feed.close()
        self.scene.remove()

    def staleness(self, now: float) -> str:
        """Why the picture is not live, if it is not."""
        if not self._feed.states:
            return "No joint state has come yet."
        return f"The last joint state came {now - self._feed.heard:.0f} s ago." * (
            now - self._feed.heard > STALE
        )

    def take_event(self, event: Event, situation: Situation) -> None:
        """Those of another arm's run are left out: a new graph's controller and guard start in any order."""
        run = situation.of_run.get("run")
        if (
            run is None
            or [each["name"] for each in run.values["profile"]["joints"]] == self.task.arm.joint_names
        ):
            self._watcher.take_event(event.name, event.message, event.values)

    def has_truth(self, now: float) -> bool:
        return self.true.latest(now) is not None

    def hand_errors(self, now: float) -> dict[str, float | None]:
        """In m: how far the true hand is expected to be from the estimated one, and how far it is."""
        covariance = self._covariance(now)
        return {
            "expected": None if covariance is None else float(np.sqrt(abs(covariance.trace()))),
            "true": self.estimated.distance_to(self.true, now),
        }

    def draw(self, situation: Situation, path: Array, truth: dict[str, Any], now: float) -> None:
        """`truth` has the values on `sim/faults`."""
        if (state := self._feed.state) is None:
            return
        states, nominal = self._feed.states, self.task.arm.kinematics.hand
        believed = self._watcher.estimated_hand = self.estimated.carried_to(states, nominal, now)
        seen = replace(
            self._watcher.snapshot(state),
            estimated_hand=believed,
            true_hand=self.true.carried_to(states, nominal, now),
            frame_corrections=np.array(truth["frame_corrections"]) if truth and self.has_truth(now) else None,
            faults=[each for each in situation.faults(now) if int(each.joint or 0) <= len(state.position)],
        )
        planned = path if self.estimated.latest(now) else path[:0]  # which outlasts a controller
        self.scene.show(
            seen, planned, self._covariance(now), is_provisional=situation.suspects(now) is not None
        )

    def _covariance(self, now: float) -> Array | None:
        hand = self.estimated.latest(now)
        return hand.covariance if hand else None
