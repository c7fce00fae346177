"""Names in a message, of which a file may hold any number."""

from collections.abc import Iterable

MAX_LISTED = 20


def listed(names: Iterable[str], most: int = MAX_LISTED) -> str:
    names = list(names)
    return ", ".join(names[:most]) + f", and {len(names) - most:,} more" * (len(names) > most)
