"""The files of a run. docs/reference/formats.md describes them."""

import os
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Annotated

import yaml
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter

from armscout_core.config.definitions import is_task_file
from armscout_core.config.files import append, may_write, write_atomically
from armscout_core.config.json_files import read_lines, read_stored
from armscout_core.config.migration import FORMAT_VERSION
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError
from armscout_core.learning import checkpoint
from armscout_core.learning.episode import Record

LOCK_FILE = ".lock"
PACKAGES = (
    "armscout",
    "numpy",
    "scipy",
    "mujoco",
    "dm-control",
    "gymnasium",
    "gymnasium-robotics",
    "torch",
    "rclpy",
)
_RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="phase")])


class Manifest(BaseModel):
    """A run's run.json, which marks its folder as a run's."""

    format_version: int = FORMAT_VERSION
    seed: int
    versions: dict[str, str | None]  # of Python and the libraries, when the run started


class RunFolder:
    """The files of one run, which one process at a time may write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.config = path / "config.yaml"
        self.metrics = path / "metrics.jsonl"
        self.checkpoint = path / checkpoint.FILE_NAME
        self.plot = path / "learning.png"
        self.report = path / "report.html"
        self.report_plot = path / "report.png"
        self.faults = path / "faults.yaml"  # written by a simulator, and never read by a controller
        self.bag = path / "bag"
        self.tensorboard = path / "tensorboard"
        self._lock = FileLock(path / LOCK_FILE, thread_local=False)  # a node claims on its worker thread

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"cannot use {self.path} as a run folder: it is a file", "out")
        for file in (self.checkpoint, self.manifest, self.config, self.metrics, self.plot):
            if os.path.lexists(file):
                raise InputError(
                    f"{self.path} already holds a run ({file.name}). Choose another folder, or continue "
                    f"it with: armscout train --resume --out {self.path}",
                    "out",
                )

    def require_resumable(self) -> None:
        """A checkpoint may have been copied or linked in among a user's own files."""
        foreign = [file for file in (self.checkpoint, self.config, self.metrics) if file.is_symlink()]
        if not self.manifest.exists():  # a run that was killed as it began has at most empty metrics
            foreign += [file for file in (self.config, self.metrics) if not may_write(file, b"")]
        for file in foreign:
            raise InputError(f"resuming would replace {file}, which no run in this folder wrote", "out")

    def require_own_faults(self) -> None:
        """For a new run whose simulator will keep its faults here."""
        if not may_write(self.faults):
            raise InputError(f"the run would replace {self.faults}. Move it, or choose another folder", "out")

    def claim(self) -> None:
        """Creates the folder, and keeps other writers out until `release`, or the end of this object."""
        self._stored_manifest()
        lock = self.path / LOCK_FILE
        if lock.is_symlink() or (lock.exists() and lock.stat().st_size):  # ours is empty
            raise InputError(f"{lock} is not armscout's. Move it, or choose another folder", "out")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"another process is writing to {self.path}", "out") from error
        except OSError as error:
            raise InputError(f"cannot use {self.path} as a run folder: {error.strerror}", "out") from error

    def release(self) -> None:
        self._lock.release(force=True)

    def describe(self, config: RunConfig) -> None:
        """Writes the manifest and the config. A resumed run keeps the versions that it started with."""
        manifest = self._stored_manifest() or Manifest(seed=config.seed, versions=versions())
        write_atomically(self.manifest, manifest.model_dump_json(indent=2).encode() + b"\n")
        write_atomically(
            self.config, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False).encode()
        )

    def append(self, record: Record) -> None:
        append(self.metrics, _line(record))

    def records(self) -> list[Record]:
        self._stored_manifest()
        return read_lines(self.metrics, _RECORD)

    def rewind(self, progress: checkpoint.Progress) -> None:
        """Drops training records that a kill left ahead of the checkpoint."""
        kept = [
            record
            for record in self.records()
            if not (record.phase == "training" and record.episode > progress.episodes)
            and not (record.phase == "update" and record.steps > progress.steps)
        ]
        write_atomically(self.metrics, b"".join(map(_line, kept)))

    def _stored_manifest(self) -> Manifest | None:
        """Refuses a folder of a newer format."""
        return read_stored(self.manifest, Manifest, "run") if self.manifest.exists() else None


def _line(record: Record) -> bytes:
    return record.model_dump_json(exclude_none=True).encode() + b"\n"


def fresh_run_path(config: RunConfig) -> Path:
    """An unused `runs/TASK-AGENT-N` under the working directory."""
    task = Path(config.task).stem if is_task_file(config.task) else config.task
    paths = (Path("runs", f"{task}-{config.agent.rpartition(':')[2]}-{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def versions() -> dict[str, str | None]:
    return {"python": platform.python_version(), **{name: _version(name) for name in PACKAGES}}


@cache
def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
