"""Learning with no target from the task."""

from dataclasses import dataclass

from armscout_core.tasks.parts.goal_test import GoalTest


@dataclass(frozen=True)
class Practice:
    """Training as one episode of any length, in which the agent sets its own goals."""

    reward: GoalTest  # of the true hand against the practice goal; wider than a target's

    def includes(self, phase: str) -> bool:
        """Whether an episode of this phase is a practice, and not an attempt at a target."""
        return phase == "training"
