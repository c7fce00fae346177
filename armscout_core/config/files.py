"""Finding the shipped files, and writing files so that neither they nor a user's own come to harm."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from armscout_core.errors import InputError

PARTIAL = ".armscout-partial-"  # begins the name of a file that is being written
LEDGER = ".armscout-written"  # in a folder: the checksums of those of its files that armscout may replace


def shipped(*parts: str) -> Path:
    """A path in a checkout, or under the prefix that pip or colcon installed to."""
    root = Path(__file__).resolve().parents[2]
    for folder in (root, *(parent / "share" / "armscout" for parent in root.parents)):
        if (folder / "package.xml").is_file():
            return folder.joinpath(*parts)
    raise FileNotFoundError(f"armscout's data files are missing from its installation at {root}")


def shipped_config(*parts: str) -> Path:
    return shipped("config", *parts)


def shipped_names(folder: str) -> list[str]:
    return sorted(path.stem for path in shipped_config(folder).glob("*.yaml"))


def require_new_file(out: Path, flag: str = "--out") -> None:
    if os.path.lexists(out) or not out.parent.is_dir():
        raise InputError(f"{flag} must be a new file in a folder that exists, and {out} is not")


def numbered(path: Path) -> Iterator[Path]:
    """`report.md`, `report-2.md`, and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def append(path: Path, content: bytes) -> None:
    with naming_file(path), path.open("ab") as file:
        file.write(content)


def write_atomically(path: Path, content: bytes) -> None:
    write_together({path: content})


def write_together(contents: Mapping[Path, bytes]) -> None:
    """No file takes its place until all are whole on the disk."""
    partials = {path: path.with_name(PARTIAL + secrets.token_hex(8)) for path in contents}
    try:
        for path, partial in partials.items():
            with naming_file(path), partial.open("xb") as file:
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            with naming_file(path):
                partial.replace(path)
    finally:
        for partial in filter(os.path.lexists, partials.values()):
            partial.unlink()


def write_replaceable(contents: Mapping[Path, bytes]) -> None:
    """As `write_together`, and it notes the files as armscout's own. Ask `may_write` first."""
    ledgers = {}
    for folder in {path.parent for path in contents}:
        own = {path.name: _checksum(content) for path, content in contents.items() if path.parent == folder}
        lines = (f"{checksum}  {name}\n" for name, checksum in sorted((_ledger(folder) | own).items()))
        ledgers[folder / LEDGER] = "".join(lines).encode()
    changed = {path: new for path, new in contents.items() if not path.is_file() or path.read_bytes() != new}
    write_together(changed | ledgers)


def may_write(path: Path, content: bytes | None = None) -> bool:
    """True if nothing is there, or a file that `write_replaceable` wrote and nobody changed, or `content`."""
    if path.is_symlink() or not path.is_file():
        return not os.path.lexists(path)
    present = path.read_bytes()
    return present == content or _checksum(present) == _ledger(path.parent).get(path.name)


def _ledger(folder: Path) -> dict[str, str]:
    """By name. The file is in the format of `sha256sum`."""
    path = folder / LEDGER
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines) if name}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """An error from writing, unlike one from opening, does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
