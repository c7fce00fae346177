"""One line of `armscout check`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """What the check has seen of one subject, with any remedy."""

    subject: str
    verdict: Literal["ok", "note", "fix"]  # only the last keeps the guard disabled
    text: str


def judged(subject: str, is_right: bool, seen: str, remedy: str) -> Finding:
    return Finding(subject, "ok", seen) if is_right else Finding(subject, "fix", f"{seen}. {remedy}")


def first_to_fix(findings: list[Finding]) -> str:
    """Empty if all passed."""
    return next((f"{each.subject}: {each.text}" for each in findings if each.verdict == "fix"), "")
