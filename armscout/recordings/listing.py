"""Names in a message, of which a file may hold any number."""

from collections.abc import Iterable

MAX_LISTED = 20


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:MAX_LISTED]) + f", and {len(names) - MAX_LISTED} more" * (len(names) > MAX_LISTED)
