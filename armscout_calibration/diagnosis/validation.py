"""How a model fares on evidence that it was not fitted to."""

from collections import deque

import numpy as np

TEST_MEASUREMENTS = 2  # the latest, which the model must have foretold
MOST_MISFIT = 1.2  # of the tolerance, that any model may be off; one measurement is off by about a third
MISFIT_DEVIATIONS = 3.0  # times its expected error, that a model may be off where that is more


class Validation:
    """The misses that show that a geometry is not, or is no longer, the arm's. Lengths are in m."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._misses: deque[float] = deque(maxlen=TEST_MEASUREMENTS)  # zero for one that was foretold
        self.slip: str | None = None  # the first that a monitor has reported

    def allowed_misfit(self, expected_error: float, scatter: float) -> float:
        """From what the posterior expects there, and from the scatter of its own measurements."""
        return max(
            MOST_MISFIT * self._tolerance, MISFIT_DEVIATIONS * float(np.hypot(expected_error, scatter))
        )

    def take(self, misfit: float, expected_error: float, scatter: float) -> None:
        """Of a new measurement, before it is fitted."""
        self._misses.append(misfit * (misfit > self.allowed_misfit(expected_error, scatter)))

    def report_slip(self, size: float, *, at_least: bool = False) -> None:
        self.slip = self.slip or _describe(size, at_least=at_least)

    @property
    def failure(self) -> str | None:
        """A fault that strikes late leaves too few measurements to spoil the fit, but shows here."""
        worst = max(self._misses, default=0.0)
        miss = _describe(worst) if worst else self.slip
        return miss and f"it failed its last test, at new configurations: {miss}"


def _describe(size: float, *, at_least: bool = False) -> str:
    return f"the hand is {'over ' * at_least}{1000 * size:.0f} mm from where the model has it"
