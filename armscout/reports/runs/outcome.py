"""All that a run's report tells of, and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from armscout.analysis.intervals import wilson_interval
from armscout.analysis.result import Figures
from armscout.reports.report import counted
from armscout.reports.runs.recovery import diagnosis_fields
from armscout.reports.verdict import answer, did_its_task, is_well
from armscout.training.rollouts import Scores
from armscout_calibration.calibrator import Calibrator
from armscout_core.config.run_config import RunConfig
from armscout_core.learning.episode import EpisodeRecord, Record
from armscout_core.learning.run import Run
from armscout_core.tasks.task import Task
from emuq_node.scout.agent import Scout

TRAINING = "training", "update"


@dataclass(frozen=True)
class Outcome:
    """A run's records, its scores if it has any, and what `scout` found."""

    config: RunConfig
    task: Task
    records: Sequence[Record]
    scores: Scores | None = None  # in simulation
    calibrator: Calibrator | None = None
    diagnosis: Figures = field(default_factory=dict)
    warnings: Sequence[str] = ()
    why_unscored: str | None = None  # if a simulation cannot score it
    missing_reward: str | None = None  # as `Run` words it

    @classmethod
    def of(cls, run: Run, records: Sequence[Record], scores: Scores | None = None) -> "Outcome":
        calibrator = run.agent.controller.calibrator if isinstance(run.agent, Scout) else None
        diagnosis = diagnosis_fields(run)
        is_unknown = calibrator and diagnosis["true_faults"] is None
        why = "its arm was not simulated, so the true hand is not known" if is_unknown else None
        if run.config.reward_topic:
            why = "only a launch can hear its reward, so score it there with eval_episodes"
        told = diagnosis, run.warnings, why, run.missing_reward
        return cls(run.config, run.agent.task, records, scores, calibrator, *told)

    @property
    def training(self) -> list[Record]:
        return [record for record in self.records if record.phase in TRAINING]

    def verdict(self) -> Figures:
        of_the_arm = {"well": self._well(), "trusted": self._trusted()} if self.calibrator else {}
        of_the_task = {"task": self._task()} | self._against_chance()
        of_the_reward = {"rewarded": answer("no", self.missing_reward)} if self.missing_reward else {}
        return of_the_arm | of_the_reward | of_the_task

    def _well(self) -> Figures:
        if self.diagnosis["diagnosis_problem"]:
            return answer("unknown", "a model that is not to be trusted cannot tell")
        well = is_well(self.diagnosis)
        if well["answer"] == "yes" and self.diagnosis["diagnosis_notes"]:  # of what was not judged, perhaps
            return answer("partly", "no fault was found, but see the notes")
        return well

    def _trusted(self) -> Figures:
        assert self.calibrator
        if problem := self.diagnosis["diagnosis_problem"]:
            return answer("no", f"{problem}. The arm will not move by it")
        passed = "it explains where the hand was found, and is certain enough to move by"
        if self.calibrator.knows_first_zero:
            return answer("yes", passed)
        return answer("partly", f"{passed}, but nothing could show an offset of joint 1")

    def _task(self) -> Figures:
        """Training episodes explore, and earlier ones were another policy's, so neither is a score."""
        if not self.task.goal_test:
            return answer("unknown", "this task has no goal, only a return")
        latest = takewhile(lambda record: record.phase not in TRAINING, reversed(self.records))
        episodes, texts = [record for record in latest if isinstance(record, EpisodeRecord)], []
        if episodes:
            goals = f"{_reached(episodes):,} of {counted(len(episodes), 'goal')}"
            texts.append(f"{goals} reached after training, as the controller reported")
        if own := self.scores and self.scores.own:
            low, high = wilson_interval(_reached(own), len(own))
            targets = f"{_reached(own):,} of {counted(len(own), self.task.trial)}"
            texts.append(f"{targets} reached in simulation (95% interval {low:.0%} to {high:.0%})")
            episodes += own
        if not episodes:
            return answer("unknown", self.why_unscored or "it has not been scored")
        return did_its_task(_reached(episodes), len(episodes), "; ".join(texts))

    def _against_chance(self) -> Figures:
        """Only if the 95% intervals of the two lie apart."""
        if not (self.scores and self.scores.chance and self.task.goal_test) or self.calibrator:
            return {}
        own, chance = self.scores.own, self.scores.chance
        (low, high), (least, most) = (wilson_interval(_reached(each), len(each)) for each in (own, chance))
        text = f"random actions reached {_reached(chance):,} of the same {self.task.trial.split()[-1]}s"
        if low > most or high < least:
            return {"learned": answer("yes" if low > most else "no", text)}
        return {"learned": answer("unknown", f"{text}, which is too close to tell")}


def _reached(episodes: Sequence[EpisodeRecord]) -> int:
    return sum(record.success for record in episodes)
