"""The questions that a report opens with, and the answers that runs, bags and calibrations share."""

from typing import Literal

from armscout.analysis.result import Figures
from armscout.reports.report import Answer, at_most, counted
from armscout_core.robot.faults import FoundFault

QUESTIONS = {
    "better": "Is the model better?",
    "trusted": "Is the model sound?",
    "well": "Is the arm well?",
    "rewarded": "Did it find the reward?",
    "task": "Did it do its task?",
    "learned": "Did it beat chance?",
    "safe": "Was it safe?",
}
WORDS = {
    ("well", "partly"): "As far as seen",
    ("trusted", "partly"): "As far as seen",
    ("safe", "partly"): "With stops",
}
MOST_NAMED = 3


def answer(grade: Literal["yes", "partly", "no", "unknown"], text: str) -> Figures:
    return {"answer": grade, "text": text}


def answers(result: Figures) -> list[Answer]:
    """The verdict of a result, as a report words it."""
    graded = ((name, each["answer"], each["text"]) for name, each in result["verdict"].items())
    return [
        Answer(QUESTIONS[name], grade, WORDS.get((name, grade), grade.capitalize()), text)
        for name, grade, text in graded
    ]


def found_faults(result: Figures) -> list[FoundFault]:
    return [FoundFault.model_validate(each) for each in result.get("diagnosis") or []]


def is_well(result: Figures, judged: str = "its geometry or its joints") -> Figures:
    changes = [
        each["text"] for each in result.get("baseline", {}).get("changes", []) if not each["is_repair"]
    ]
    if faults := list(map(str, found_faults(result))):
        return answer("no", "; ".join(at_most(MOST_NAMED, faults)))
    if changes:
        return answer("no", "since the baseline, " + "; ".join(at_most(MOST_NAMED, changes)))
    if result["diagnosis"] is None:
        return answer("unknown", result["diagnosis_problem"])
    if not result.get("open_questions"):
        return answer("yes", f"no fault was found in {judged}")
    questions = counted(len(result["open_questions"]), "question")
    return answer("partly", f"no fault was found, but the data leaves {questions} open")


def did_its_task(reached: int, tried: int, text: str) -> Figures:
    return answer("yes" if reached == tried else "partly" if reached else "no", text)
