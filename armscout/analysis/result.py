"""What an analysis gives: its figures, or the reason why the recording cannot give them."""

from typing import Any

from armscout.recordings.recording import Recording

Figures = dict[str, Any]  # ready for JSON


class Missing(Exception):
    """Says what a recording lacks to answer a question."""


def require_real_motion(recording: Recording) -> None:
    if recording.named("replay"):
        raise Missing("it is a recording of a replay, in which the torques did not move the arm")
