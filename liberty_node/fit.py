"""Whether PPO can play a task with its settings. A launch asks this, so it avoids importing torch."""

from armscout_core.errors import InputError
from armscout_core.tasks.task import Task
from liberty_node.config import PpoConfig

MAX_PIXEL_ROLLOUT = 2**14  # steps of all environments together, which keeps training under 4 GB
# The settings of PPO and of the shaping that switch something on, with their values when it is off.
ONLY_PPO = {
    **{"shaping_scale": 0, "shaping_horizon": 1, "inverse_dynamics": True, "unpaid_reward": False},
    **{"earned_in_metric": False, "hindsight_weight": 0, "entropy_weight": 0, "device": "cpu"},
}


def require_fit(task: Task, config: PpoConfig) -> None:
    for key in ("start_in_hand", "start_under_hand"):
        if getattr(config, key) and not task.gripper:
            raise InputError(f"{key} needs a gripper, and {task.name} uses none", key)
    if config.contact_speed and not task.scene:
        raise InputError(f"contact_speed needs an object, and {task.name} has none", "contact_speed")
    if config.first_inputs:
        _require_inputs(task, config.first_inputs)
    if config.replay_updates:
        _require_replay_fits(task, config)
    if config.hindsight_weight:
        task.require_targets("hindsight", "hindsight_weight")
    if config.aligned_frame == "joints" and not task.joint_space:
        raise InputError(f"aligned_frame joints needs a reach task, not {task.name}", "aligned_frame")
    if config.aligned_frame not in ("none", "joints") and not task.scene:
        raise InputError(
            f"aligned_frame needs a task with an object, and {task.name} has none", "aligned_frame"
        )
    if config.aligned_frame != "none":
        task.require_targets("aligned_frame", "aligned_frame")
    if task.has_pixels and config.envs * config.rollout_steps > MAX_PIXEL_ROLLOUT:
        raise InputError(f"with pixels, envs times rollout_steps may be at most {MAX_PIXEL_ROLLOUT}", "envs")
    if config.device != "cpu":
        require_device(config.device)


def _require_inputs(task: Task, count: int) -> None:
    if task.has_pixels or task.on_arm:
        raise InputError(
            f"first_inputs needs a task with no arm and no images, not {task.name}", "first_inputs"
        )
    if count > (size := task.state_space.shape[0]):
        raise InputError(
            f"first_inputs is {count}, but {task.name} shows only {size} numbers", "first_inputs"
        )


def _require_replay_fits(task: Task, config: PpoConfig) -> None:
    if not task.scene:
        raise InputError(f"replay needs a task with an object, and {task.name} has none", "replay_updates")
    task.require_targets("replay", "replay_updates")
    for key, value in config.model_dump(include=set(ONLY_PPO)).items():
        if value != ONLY_PPO[key]:
            raise InputError(
                f"{key} does nothing in learning by replay; use it with the agent liberty-ppo", key
            )


def require_device(device: str) -> None:
    import torch

    try:
        torch.ones(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(f"torch cannot use the device {device!r} ({reason}); try cpu", "device") from error
