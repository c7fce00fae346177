"""One arm on the page: what is heard of it, as a picture."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import viser

from armscout.live.hands import HandTrack
from armscout.live.meshes import body_meshes
from armscout.live.picture import Picture, doubt_of, link_poses
from armscout.live.scene import OnDrag, Scene
from armscout.live.situation import Situation
from armscout.viewing.feed import ArmFeed
from armscout.viewing.shapes import ORANGE, Colour, Shape, marks
from armscout.viewing.stage import Stage
from armscout.viewing.watcher import Watcher
from armscout_core.arrays import Array
from armscout_core.control.routine import NO_PATH
from armscout_core.ros.events import Event
from armscout_core.tasks.arm_task import ArmTask

STALE = 0.6  # s without a joint state, after which the picture is not live
ANSWER_SHARE = 0.45  # of the time between joint states
PATH_COLOUR, PATH_WIDTH = (*ORANGE[:3], 1.0), 0.12  # the width in goal radii


class ShownArm:
    """Joins the joint states with the estimated and the true hand, the plan and the faults."""

    def __init__(self, task: ArmTask, watcher: Watcher, feed: ArmFeed, on_drag: OnDrag) -> None:
        self.task, self.watcher, self._feed, self._on_drag = task, watcher, feed, on_drag
        self.estimated, self.true = HandTrack(), HandTrack()
        self._stage = Stage(task)
        self._meshes = body_meshes(self._stage.model)
        self._scenes: dict[viser.ClientHandle, Scene] = {}

    def close(self) -> None:
        self._feed.close()
        for scene in self._scenes.values():
            scene.remove()

    def staleness(self, now: float) -> str:
        """Why the picture is not live, if it is not."""
        if not self._feed.states:
            return "No joint state has come yet."
        silence = now - self._feed.heard
        return f"The last joint state came {silence:.0f} s ago." if silence > STALE else ""

    @property
    def answered_by(self) -> float:
        """s on the steady clock, by which the guard has most likely answered the last joint state."""
        states = self._feed.states
        gap = states[-1].seconds_since(states[-2].stamp) if len(states) > 1 else 0.0
        return self._feed.heard + ANSWER_SHARE * min(gap, self.task.arm.period)

    def take_event(self, event: Event, situation: Situation) -> None:
        """Those of another arm's run are left out: a new graph's controller and guard start in any order."""
        run = situation.of_run.get("run")
        if (
            run is None
            or [each["name"] for each in run.values["profile"]["joints"]] == self.task.arm.joint_names
        ):
            self.watcher.take_event(event.name, event.message, event.values)

    def has_truth(self, now: float) -> bool:
        return self.true.latest(now) is not None

    def hand_errors(self, now: float) -> dict[str, float | None]:
        """In m: how far the true hand is expected to be from the estimated one, and how far it is."""
        covariance = self._covariance(now)
        return {
            "expected": None if covariance is None else float(np.sqrt(abs(covariance.trace()))),
            "true": self.estimated.distance_to(self.true, now),
        }

    def draw(
        self,
        tabs: Collection[viser.ClientHandle],
        situation: Situation,
        path: Array,
        truth: dict[str, Any],
        dragged: tuple[Array | None, Colour],
        now: float,
    ) -> None:
        """`path` (k, 3) is the planned one, and `truth` has the values on `sim/faults`."""
        self._scenes = {tab: scene for tab, scene in self._scenes.items() if tab in tabs}
        if not tabs or (state := self._feed.state) is None:
            return
        states, nominal = self._feed.states, self.task.arm.kinematics.hand
        estimated = self.watcher.estimated_hand = self.estimated.carried_to(states, nominal, now)
        seen = replace(
            self.watcher.snapshot(state),
            estimated_hand=estimated,
            true_hand=self.true.carried_to(states, nominal, now),
            frame_corrections=np.array(truth["frame_corrections"]) if truth and self.has_truth(now) else None,
            faults=[each for each in situation.faults(now) if int(each.joint or 0) <= len(state.position)],
        )
        path = path if self.estimated.latest(now) else NO_PATH  # its topic outlasts a controller
        width = PATH_WIDTH * self.task.definition.goal_radius
        planned = Shape("planned path", np.stack([path[:-1], path[1:]], axis=1), width, PATH_COLOUR)
        is_provisional = situation.suspects(now) is not None
        shapes = [*marks(self.task, seen), planned]
        self._stage.arrange(seen)
        doubt = doubt_of(estimated, self._covariance(now))
        picture = Picture(seen, link_poses(self._stage), shapes, doubt, is_provisional, *dragged)
        for tab in tabs:
            if tab not in self._scenes:
                self._scenes[tab] = Scene(tab, self._stage, self._meshes, self._on_drag)
            self._scenes[tab].show(picture)

    def _covariance(self, now: float) -> Array | None:
        hand = self.estimated.latest(now)
        return hand.covariance if hand else None
