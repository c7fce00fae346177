"""Any Gymnasium id, with its observations turned into vectors or into stacks of small grey frames."""

from dataclasses import replace
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array
from armscout_core.errors import InputError, missing_extra
from armscout_core.own_code import import_own

from .own_env import OwnEnv, is_own

Env = gymnasium.Env[Any, Any]
MAX_EPISODE_STEPS = 10_000  # for an id with no time limit of its own; Atari ends its own episodes
FRAME_SIZE, FRAMES = 84, 4
# Where the torso's forward and vertical speeds are in the observation. The Swimmer's second is sideways.
TORSO_SPEEDS = {
    "HalfCheetah": [8, 9],
    "Hopper": [5, 6],
    "Walker2d": [8, 9],
    "Ant": [13, 15],
    "Swimmer": [3, 4],
    "Humanoid": [22, 24],
}


def torso_cells(name: str, states: Array) -> set[int]:
    """A 10×10 grid of 1 m/s over the torso's two speeds, if it has any. Its outer cells are open-ended."""
    if (columns := TORSO_SPEEDS.get(name.rpartition("-v")[0])) is None:
        return set()
    return set((np.floor(states[:, columns] + 5).clip(0, 9).astype(int) @ [10, 1]).tolist())


def find_id(name: str) -> EnvSpec | None:
    """As for `gymnasium.make`, `package:Id-v0` first imports the package that registers it."""
    package, _, env_id = name.rpartition(":")
    if env_id.startswith("ALE/"):
        _require("atari", name, "ale_py", "cv2")
        package = "ale_py"
    if package:
        import_own(package, "task")
    spec = None if env_id.startswith("armscout/") else gymnasium.registry.get(env_id)
    if spec is None and package and not env_id.startswith(("ALE/", "armscout/")):
        own = [key for key, each in gymnasium.registry.items() if is_own(each) and "armscout/" not in key]
        advice = f"It must call gymnasium.register({env_id!r}, YourClass)"
        if nearest := get_close_matches(env_id, own, n=1):
            advice = f"Did you mean '{package}:{nearest[0]}'?"
        raise InputError(f"{package} registers no environment {env_id!r}. {advice}", "task")
    return spec


def make_foreign(spec: EnvSpec) -> Env:
    env: Env
    if spec.namespace == "ALE":
        import ale_py

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        env = gymnasium.make(spec, frameskip=1, disable_env_checker=True)
        return wrappers.FrameStackObservation(
            wrappers.AtariPreprocessing(env, screen_size=FRAME_SIZE), FRAMES
        )
    limit = spec.max_episode_steps or MAX_EPISODE_STEPS
    spec = replace(spec, order_enforce=False)
    if is_own(spec):
        env = wrappers.TimeLimit(OwnEnv(spec), limit)
    else:
        env = gymnasium.make(spec, limit, disable_env_checker=True)
    states, actions = env.observation_space, env.action_space
    if not (isinstance(actions, Discrete) or (isinstance(actions, Box) and len(actions.shape) == 1)):
        raise InputError(
            f"no agent can act in {spec.id}: its actions are neither vectors nor discrete", "task"
        )
    if isinstance(actions, Discrete):  # some look their action up in a dict
        env = wrappers.TransformAction(env, int, actions)
    elif not np.issubdtype(actions.dtype, np.floating):
        env = _with_rounded_actions(env, actions)
    if isinstance(states, Box) and len(states.shape) == 1:
        return env
    if isinstance(states, Box) and states.dtype == np.uint8 and states.shape[2:] == (3,):
        _require("atari", spec.id, "cv2")
        env = wrappers.ResizeObservation(wrappers.GrayscaleObservation(env), (FRAME_SIZE, FRAME_SIZE))
        return wrappers.FrameStackObservation(env, FRAMES)
    if not states.is_np_flattenable:
        raise InputError(f"no agent can see {spec.id}: its observations have no fixed size", "task")
    return wrappers.FlattenObservation(env)


def _with_rounded_actions(env: Env, whole: Box) -> Env:
    """Agents act in real numbers."""
    real = Box(whole.low.astype(float), whole.high.astype(float), dtype=np.float64)
    return wrappers.TransformAction(env, lambda action: np.rint(action).astype(whole.dtype), real)


def _require(extra: str, task: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(missing_extra(task, extra), "task")
