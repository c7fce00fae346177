"""Whether the guard itself runs on time. Times are seconds on a steady clock."""

PAUSE = 0.04  # s without running that count as one; the node's loop turns every 5 ms
ADVICE = "Free a core for it"


class Punctuality:
    """Notices the guard's own pauses. It then hears nothing, which is no fault of another node."""

    def __init__(self) -> None:
        self._last_run: float | None = None
        self._ended, self._length = -float("inf"), 0.0  # of the last pause

    def run(self, now: float) -> float:
        """Call whenever the guard runs. Returns the length of a pause that has just ended, or 0."""
        gap, self._last_run = now - (self._last_run or now), now
        if gap < PAUSE:
            return 0.0
        self._ended, self._length = now, gap
        return gap

    def recent_pause(self, now: float, within: float) -> str:
        """Empty unless a pause ended in the last `within` s."""
        if now - self._ended > within:
            return ""
        return f"the guard itself was late by {1000 * self._length:.0f} ms"
