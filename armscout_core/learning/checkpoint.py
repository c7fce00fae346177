"""A checkpoint: an agent's tensors in safetensors, with JSON metadata that says what they are for."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from armscout_core.arrays import Array
from armscout_core.config.files import shipped, write_atomically
from armscout_core.config.migration import FORMAT_VERSION, migrate
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.agent import Agent
from armscout_core.tasks.task import Task

FILE_NAME = "checkpoint.safetensors"
MAX_BYTES = 2**30
_METADATA_KEY = "armscout"
USUAL_ADVICE = "Its actions would mean something else here; use the same value, or train a new policy"
ADVICE = {"locked": "What it learned holds only for those joints; lock the same ones, or train a new policy"}


class Progress(BaseModel):
    """How far a run's training has come."""

    episodes: int = 0
    steps: int = 0
    first_goal_episode: int | None = None
    visited_cells: list[int] = []
    constant_return: float | None = None  # if every episode so far has had the same


class Metadata(BaseModel):
    """What a checkpoint's tensors were trained on, and for how long."""

    format_version: int = FORMAT_VERSION
    config: dict[str, Any]
    identity: dict[str, Any]
    safety: dict[str, Any]
    progress: Progress
    tensor_sha256: str  # of the tensors as the file has them
    driver: str | None  # its name in the profile, if the run was last on one


@dataclass(frozen=True)
class Checkpoint:
    """A stored agent, and the checks that it fits a task."""

    path: Path
    metadata: Metadata
    tensors: dict[str, Array]

    @property
    def settings(self) -> Settings:
        return Settings.given(self.metadata.config, str(self.path))

    def require_task(self, task: Task) -> None:
        for key, value in task.identity().items():
            stored = self.metadata.identity.get(key)
            if not task.accepts(key, stored, value):
                advice = ADVICE.get(key, USUAL_ADVICE)
                raise InputError(f"{self.path} was trained with {key} {stored}, not {value}. {advice}", key)

    def damage_note(self, task: Task) -> str | None:
        """For a task that it fits."""
        stored, locked = self.metadata.identity.get("locked"), task.identity().get("locked")
        if stored == locked:
            return None
        before, now = (",".join(map(str, joints or [])) or "none" for joints in (stored, locked))
        return (
            f"{self.path} was trained with locked joints {before}, and runs with {now}. Its actions move the "
            "hand, so they mean the same, but some goals may be out of reach"
        )

    def interface_note(self, task: Task) -> str | None:
        """For a run that was last on a driver which takes no torques, and is now given torques."""
        arm = task.on_arm and task.on_arm.arm
        drivers = arm.profile.hardware.drivers if arm and arm.profile.hardware and not arm.is_servoed else {}
        if (before := drivers.get(self.metadata.driver or "")) is None or before.interface == "effort":
            return None
        return (
            f"{self.path} learned on the driver {self.metadata.driver}, which takes no torques. Here it "
            "gives torques, of which it has learned nothing, so it may do worse than on that driver"
        )

    def changed_safety_settings(self, task: Task) -> list[str]:
        """These change how the arm answers near its limits, but not what an action means."""
        now, stored = task.safety_settings(), self.metadata.safety
        return [key for key in now if not np.allclose(now[key], stored.get(key, np.nan), rtol=1e-3)]

    def restore(self, agent: Agent) -> None:
        self.require_task(agent.task)
        try:
            agent.restore(self.tensors)
        except (KeyError, ValueError) as error:
            raise InputError(f"{self.path} does not fit its agent's settings: {error}") from error


def save_checkpoint(
    path: Path, agent: Agent, config: dict[str, Any], progress: Progress, *, small: bool = False
) -> str:
    """Returns the SHA-256 of the tensors. `small` leaves out those that only serve an exact resume."""
    tensors = {
        name: np.ascontiguousarray(tensor)
        for name, tensor in agent.tensors().items()
        if not (small and name.startswith("training."))
    }
    metadata = Metadata(
        config=config,
        identity=agent.task.identity(),
        safety=agent.task.safety_settings(),
        progress=progress,
        tensor_sha256=_digest(tensors),
        driver=_driver_name(agent.task),
    )
    write_atomically(path, save(tensors, {_METADATA_KEY: metadata.model_dump_json()}))
    return metadata.tensor_sha256


def _driver_name(task: Task) -> str | None:
    arm = task.on_arm.arm if task.on_arm else None
    if arm is None or arm.hardware is None:
        return None
    return next((name for name, entry in arm.hardware.drivers.items() if entry == arm.driver), None)


def shipped_policies() -> dict[str, Path]:
    """By task."""
    return {path.parent.name: path for path in sorted(shipped("policies").glob(f"*/{FILE_NAME}"))}


def load_checkpoint(run_or_file: Path) -> Checkpoint:
    """Also takes the name of a task with a shipped policy, unless a file has that name."""
    if not run_or_file.exists():
        run_or_file = shipped_policies().get(str(run_or_file), run_or_file)
    path = run_or_file / FILE_NAME if run_or_file.is_dir() else run_or_file
    if not path.is_file():
        choices = f"a run folder, a .safetensors file or a shipped policy ({', '.join(shipped_policies())})"
        raise InputError(f"there is no checkpoint at {path}; give {choices}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB for a checkpoint")
    try:
        with safe_open(path, framework="numpy") as file:
            if (text := (file.metadata() or {}).get(_METADATA_KEY)) is None:
                raise InputError(f"{path} is a safetensors file, but not an armscout checkpoint")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is truncated, or is not a checkpoint ({error})") from error
    try:
        fields = migrate("checkpoint", json.loads(text) | {"tensors": tensors}, path)
        metadata = Metadata.model_validate(fields)
    except (json.JSONDecodeError, ValidationError, TypeError) as error:
        raise InputError(f"{path} is damaged: its metadata cannot be read") from error
    if _digest(tensors) != metadata.tensor_sha256:
        raise InputError(f"{path} is damaged: its tensors do not match their checksum")
    return Checkpoint(path, metadata, fields["tensors"])


def _digest(tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()
