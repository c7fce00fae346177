"""The files of a run. docs/reference/formats.md describes them."""

import json
import os
import platform
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Annotated

import yaml
from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from armscout_core.config.files import may_write, naming_file, write_atomically
from armscout_core.config.run_config import RunConfig
from armscout_core.errors import InputError, refuse_newer
from armscout_core.learning import checkpoint
from armscout_core.learning.episode import Record

FORMAT_VERSION = 1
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


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.config = path / "config.yaml"
        self.metrics = path / "metrics.jsonl"
        self.checkpoint = path / checkpoint.FILE_NAME
        self.plot = path / "learning.png"
        self.report = path / "report.png"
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

    def require_known_format(self) -> None:
        if self.manifest.exists():
            try:
                version = json.loads(self.manifest.read_bytes())["format_version"]
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{self.manifest} is damaged") from error
            refuse_newer(self.path, version, FORMAT_VERSION)

    def claim(self) -> None:
        """Creates the folder, and keeps other writers out until `release`, or the end of this object."""
        self.require_known_format()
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
        """Writes the versions that the run started with, which mark the folder as a run's, and the config."""
        if not self.manifest.exists():
            manifest = {"format_version": FORMAT_VERSION, "seed": config.seed, "versions": versions()}
            write_atomically(self.manifest, json.dumps(manifest, indent=2).encode() + b"\n")
        write_atomically(
            self.config, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False).encode()
        )

    def append(self, record: Record) -> None:
        with naming_file(self.metrics), self.metrics.open("a") as file:
            file.write(record.model_dump_json(exclude_none=True) + "\n")

    def records(self) -> list[Record]:
        """The complete lines; a writer may be in the middle of the last."""
        self.require_known_format()
        lines = self.metrics.read_bytes().split(b"\n")[:-1] if self.metrics.exists() else []
        try:
            return [_RECORD.validate_json(line) for line in lines if line.strip()]
        except ValidationError as error:
            raise InputError(f"{self.metrics} is damaged: {error.errors()[0]['msg']}") from error

    def training_records(self) -> list[Record]:
        return [record for record in self.records() if record.phase in ("training", "update")]

    def rewind(self, progress: checkpoint.Progress) -> None:
        """Drops training records that a kill left ahead of the checkpoint."""
        kept = [
            record
            for record in self.records()
            if not (record.phase == "training" and record.episode > progress.episodes)
            and not (record.phase == "update" and record.steps > progress.steps)
        ]
        lines = "".join(record.model_dump_json(exclude_none=True) + "\n" for record in kept)
        write_atomically(self.metrics, lines.encode())


def fresh_run_path(config: RunConfig) -> Path:
    """An unused `runs/TASK-AGENT-N` under the working directory."""
    paths = (Path("runs", f"{config.task}-{config.agent}-{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def versions() -> dict[str, str | None]:
    return {"python": platform.python_version(), **{name: _version(name) for name in PACKAGES}}


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
