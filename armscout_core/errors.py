"""The errors that reach users as one message, and the wording for a wrong choice."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches

BAD_INPUT_EXIT = 2
MOST_KEYS_LISTED = 15  # which covers every part of a profile, and an experiment


class InputError(ValueError):
    """Bad input. Commands and nodes print it as one message and exit 2.

    `key` is the config key at fault, if any, so that a caller can say where its value came from.
    """

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class RunError(RuntimeError):
    """A run cannot go on. Commands and nodes print it as one message and exit 1."""


class NoAnswer(RunError, TimeoutError):
    """Another node has not answered in time."""


def printable(text: str) -> str:
    """One line that cannot steer a terminal, for text that came from a file."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"armscout: warning: {printable(warning)}", file=sys.stderr)


def missing_extra(needer: str, extra: str) -> str:
    return f"{needer} needs the extra '{extra}'. In armscout's folder, run: pip install '.[{extra}]'"


def unknown_choice(kind: str, value: object, choices: Iterable[str]) -> str:
    names = list(choices)
    nearest = get_close_matches(str(value), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {kind} {value!r}.{hint} Valid choices: {', '.join(names)}"


def unknown_key(key: str, keys: list[str], kind: str = "key") -> str:
    """Among many, it names only the nearest."""
    if len(keys) <= MOST_KEYS_LISTED:
        return unknown_choice(kind, key, keys)
    nearest = get_close_matches(key, keys, n=3, cutoff=0.7)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return f"unknown {kind} {key!r}.{hint} docs/reference/settings.md lists them all, by agent"
