"""What a graph has said of itself, in the page's words. It needs no ROS. Times are on a steady clock."""

import math
import re
from bisect import insort
from typing import Any, Literal, TypedDict

from armscout_core.control.routine import Suspect
from armscout_core.robot.faults import Diagnosis, FoundFault, describe
from armscout_core.ros.events import Event

KEPT_EVENTS = 60
SILENCE = 2.5  # s without its line on `/diagnostics`, after which a node has gone
Tone = Literal["good", "busy", "bad", "plain"]
_HEADLINES: dict[str, tuple[str, Tone]] = {
    "passing": ("Running", "good"),
    "checking": ("Checking the joints", "busy"),
    "holding": ("Stopped", "bad"),
    "halted": ("Halted", "bad"),
    "disabled": ("Disabled", "plain"),
}
_KINDS = {"sim_node": "simulation", "player_node": "replay"}
_FROZEN = re.compile(r"(states|they) are frozen")  # in the guard's reasons
MOTORS_LATER = "Motors, friction and loads are judged when the practice ends."


class Statement(TypedDict):
    """A part of the panel."""

    headline: str
    lines: list[str]
    tone: Tone


class Situation:
    """The guard's state, the controller's progress and diagnosis, and the latest events."""

    def __init__(self) -> None:
        self.guard: Event | None = None  # its latest
        self.guard_node, self.guard_started = "", 0  # its name, and the ns that tell it from another
        self.of_run: dict[str, Event] = {}  # the last of each name since the controller's run began, in order
        self._events: list[Event] = []
        self._progress: tuple[Event, float] | None = None
        self._heard: dict[str, float] = {}  # by node

    def take_event(self, event: Event) -> None:
        if event.name == "guard":
            if "node_started" in event.values:  # which its backstop does not say
                self.guard_node, self.guard_started = event.source, event.values["node_started"]
            # A late subscriber may hear the backstop's word before the guard's earlier ones.
            self.guard = event if self.guard is None or event.time >= self.guard.time else self.guard
        elif event.name == "run":
            self.of_run = {}
        self.of_run.pop(event.name, None)
        self.of_run[event.name] = event
        if event.is_news and event.name != "page":
            insort(self._events, event, key=lambda each: each.time)
            del self._events[:-KEPT_EVENTS]

    def take_progress(self, event: Event, now: float) -> None:
        self._progress = event, now

    def take_heartbeat(self, node: str, now: float) -> None:
        self._heard = {name: at for name, at in self._heard.items() if now - at < SILENCE} | {node: now}

    def is_running(self, node: str, now: float) -> bool:
        return now - self._heard.get(node, -math.inf) < SILENCE

    @property
    def driver(self) -> str | None:
        return self.guard.values["task"].get("driver") if self.guard else None

    def kind(self, now: float) -> str:
        """What is behind the guard, if that is known. A driver is a physical arm unless a stand-in runs."""
        if self.driver:
            return "stand-in" if self.is_running("standin_node", now) else "physical arm"
        return next((kind for node, kind in _KINDS.items() if self.is_running(node, now)), "")

    def guard_state(self, now: float) -> Statement:
        if self.guard is None:
            return Statement(headline="No guard", lines=["Waiting for one in this namespace."], tone="plain")
        values, reason = self.guard.values, self.guard.message.partition(": ")[2]
        if not self.is_running(self.guard_node, now):
            return Statement(
                headline="No guard", lines=[f"It is silent. Its last word: {reason}"], tone="bad"
            )
        headline, tone = _HEADLINES.get(values["mode"], (str(values["mode"]), "plain"))
        if values["starting"] and values["mode"] == "disabled":
            headline, tone = "Starting", "busy"
        elif values["enabled"] and values["mode"] == "holding":  # it goes on by itself
            headline, tone = "Holding", "busy"
        return Statement(headline=headline, lines=[_sentence(reason)], tone=tone)

    @property
    def staleness(self) -> str:
        """Frozen joint states keep coming, so only the guard can tell that they are not live."""
        is_frozen = (
            self.guard and self.guard.values["mode"] == "halted" and _FROZEN.search(self.guard.message)
        )
        return "The joint states may be frozen, so the arm may be elsewhere." if is_frozen else ""

    def activity(self, now: float) -> dict[str, Any] | None:
        """The controller's."""
        if (progress := self._fresh_progress(now)) is None:
            return None
        return {"text": _sentence(progress.message), "share_done": progress.values["share_done"]}

    def suspects(self, now: float) -> list[Suspect] | None:
        """None outside a practice."""
        progress = self._fresh_progress(now)
        found = progress.values["suspects"] if progress else None
        return None if found is None else [Suspect(**each) for each in found]

    def faults(self, now: float) -> list[Suspect] | list[FoundFault]:
        """Those to mark on the arm."""
        diagnosis = self._diagnosis(now)
        return diagnosis.faults if diagnosis else self.suspects(now) or []

    def diagnosis(self, now: float) -> Statement | None:
        if (suspects := self.suspects(now)) is not None:
            lines = [f"{_sentence(describe(*each))}?" for each in suspects]
            headline = "Suspected so far" if suspects else "Nothing suspected so far"
            return Statement(headline=headline, lines=[*lines, MOTORS_LATER], tone="busy")
        if (found := self._diagnosis(now)) is None:
            return None
        lines, count = [_sentence(str(each)) for each in (*found.faults, *found.notes)], len(found.faults)
        if found.problem:
            return Statement(
                headline="Not to be trusted", lines=[_sentence(found.problem), *lines], tone="bad"
            )
        headline = f"{count} fault{'s' * (count > 1)} found" if count else "No fault found"
        return Statement(headline=headline, lines=lines, tone="bad" if count else "good")

    def events(self) -> list[dict[str, Any]]:
        """The newest first."""
        return [
            {"time": each.time, "source": each.source, "text": each.message, "is_problem": each.is_problem}
            for each in reversed(self._events)
        ]

    def _fresh_progress(self, now: float) -> Event | None:
        return self._progress[0] if self._progress and now - self._progress[1] < SILENCE else None

    def _diagnosis(self, now: float) -> Diagnosis | None:
        progress = self._fresh_progress(now)
        fields = progress and progress.values["diagnosis"]
        return Diagnosis.model_validate(fields) if fields else None


def _sentence(text: str) -> str:
    """A name such as `elbow_flex` stays as it is, which `capitalize` would not let it."""
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+\b", text) else text
