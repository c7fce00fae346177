"""The one way from a file of format version 1 to version 2. No other module knows of version 1.

A reader passes what it has parsed through `migrate`, and then checks the result against its schema. So a step
passes on whatever is malformed. Names and values are spelt out here, because they must not follow the source.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from armscout_core.errors import InputError

FORMAT_VERSION = 2  # of every file that armscout writes, and of the recorded topics

Fields = dict[str, Any]
Step = Callable[[Fields], Fields]
Format = Literal["checkpoint", "run", "sweep", "run event", "profile", "dynamics", "task", "settings"]

# A run stores every key. So settings with all of an agent's first keys are a stored run's, and if they lack
# a later key, they date from before it. These values then keep today's defaults and presets from the run.
_EMUQ_KEYS = {
    *("features", "state_length_scale", "velocity_length_scale", "action_length_scale", "goal_length_scale"),
    *("action_levels", "gamma", "alpha", "beta", "eta", "kappa", "kappa_schedule", "max_sweeps", "tolerance"),
    *("relabel", "pessimism", "optimism", "clip_targets", "exploration"),
}
_LIBERTY_KEYS = {
    *("envs", "rollout_steps", "epochs", "minibatch", "learning_rate", "decay_share", "gamma", "gae_lambda"),
    *("clip_range", "entropy_weight", "initial_std", "hidden_size", "activation", "aligned_frame", "mirror"),
    *("hindsight_weight", "start_in_hand", "shaping_scale", "shaping_horizon", "inverse_dynamics"),
}
_LATER_SETTINGS: list[tuple[set[str], Fields]] = [
    (_EMUQ_KEYS, {"actions": "torque", "nearest_steps": 0}),
    (_LIBERTY_KEYS, {"start_under_hand": 0.0, "unpaid_reward": False, "replay_updates": 0.0}),
    (_LIBERTY_KEYS, {"first_inputs": 0, "contact_speed": 0.0}),
]
_RUN_KEYS = {"task", "robot", "locked", "agent", "episodes", "steps", "faults", "sensing", "practice_seconds"}
_FAULTY_TASKS = "jaco-recover", "recover", "jaco-push"
_RENAMED_TENSORS = {  # of `scout`
    "arm.slips": "model.frame_corrections",
    "arm.torques": "model.dynamics",
    "seized_at": "model.seized_at",
    "sightings.angles": "measurements.angles",
    "sightings.hands": "measurements.hands",
    "sightings.whiteners": "measurements.whiteners",
}


def migrate(kind: Format, fields: Fields, source: object) -> Fields:
    """The fields as version 2 has them. `source` names the file in an error.

    A checkpoint's fields are its metadata, with its `tensors` by name. A file that states no version has 1.
    """
    if not isinstance(fields, dict):
        return fields
    if kind in _UNVERSIONED:
        return _UNVERSIONED[kind](fields)
    if _version(fields, source) == 1:
        fields = _FROM_VERSION_1[kind](fields)
    if kind == "checkpoint":
        fields = _six_torque_terms(fields)
    return _WITH_SETTINGS.get(kind, dict)(fields) | {"format_version": FORMAT_VERSION}


def _version(fields: Fields, source: object) -> int:
    text = str(fields.get("format_version", 1))
    version = float(text) if text.isdecimal() else 0
    if version < 1:
        raise InputError(f"{source} has format version {text!r}. Valid choices: 1 to {FORMAT_VERSION}")
    if version > FORMAT_VERSION:
        newer = f"{source} has format version {text}, newer than this armscout's {FORMAT_VERSION}"
        raise InputError(f"{newer}; upgrade armscout")
    return int(version)


def _within(fields: Fields, /, **steps: Step) -> Fields:
    """Applies each step to the section of that name."""
    return fields | {
        key: step(fields[key]) for key, step in steps.items() if isinstance(fields.get(key), dict)
    }


def _settings(settings: Fields) -> Fields:
    if settings.keys() >= _RUN_KEYS and settings["task"] in _FAULTY_TASKS:
        settings = {"rough": False} | settings
    for first_keys, later in _LATER_SETTINGS:
        if settings.keys() >= first_keys:
            return later | settings
    return settings


def _checkpoint(checkpoint: Fields) -> Fields:
    identity = checkpoint.get("identity")
    has_hand_servo = isinstance(identity, dict) and "hand_speed" in identity

    def safety(stored: Fields) -> Fields:
        """Both were in force before checkpoints stored them."""
        servo_rate = {"servo_rate": stored["approach_rate"]} if "approach_rate" in stored else {}
        return servo_rate | ({"turn_weight": 0.15} if has_hand_servo else {}) | stored

    return {"driver": None} | _within(checkpoint, safety=safety, tensors=_tensors)


def _tensors(tensors: Fields) -> Fields:
    return {_RENAMED_TENSORS.get(name, name): tensor for name, tensor in tensors.items()}


def _six_torque_terms(checkpoint: Fields) -> Fields:
    """`scout` once fitted six terms for each joint, as shares of its torque limit, and nothing of the links.

    They are the first six of today's eleven. The rest are zero and certain, so the model predicts as it did.
    """
    tensors = dict(checkpoint.get("tensors", {}))
    try:
        precision, pull, squares = (
            tensors.pop(f"dynamics.{name}") for name in ("precision", "pull", "squares")
        )
        limits, windows = np.array(checkpoint["safety"]["torque"], float), tensors["dynamics.windows"]
        joints, covariances = len(limits), np.linalg.inv(precision)
        means = (covariances @ pull[..., None])[..., 0]
        prior_squares = 5 + (means[:, 1] / 0.2) ** 2  # with the fitted friction for the model's
        scatters = np.maximum(squares + prior_squares - (means * pull).sum(axis=1) + 5, 1) / (windows + 5)
        scales = np.where([0, 1, 0, 1, 0, 0], limits[:, None], 1)
        links = (
            len(tensors["model.frame_corrections"]) - 1 if "model.frame_corrections" in tensors else joints
        )
        own = (11 * np.arange(joints))[:, None] + np.arange(6)
        mean, covariance = np.zeros(11 * joints + 14 * links), np.zeros((11 * joints + 14 * links,) * 2)
        mean[own] = np.clip(means, [0.2, 0, 0.2, *[-np.inf] * 3], [6, *[np.inf] * 5]) * scales
        covariance[own[..., None], own[:, None]] = (
            scatters[:, None, None] * scales[..., None] * covariances * scales[:, None]
        )
        tensors["dynamics.mean"], tensors["dynamics.covariance"] = mean, covariance
        tensors["dynamics.scatter"] = 0.008 * limits * np.sqrt(scatters)
        if (rows := tensors.get("model.dynamics")) is not None:
            tensors["model.dynamics"] = np.vstack([rows, rows[0], np.zeros((4, joints))])
            tensors["model.inertias"], tensors["model.moments"] = (
                np.zeros((links, 4, 4)),
                np.zeros((links, 4)),
            )
    except (KeyError, TypeError, ValueError, IndexError):  # another agent's, today's, or malformed
        return checkpoint
    return checkpoint | {"tensors": tensors}


def _sweep(plan: Fields) -> Fields:
    return _within(plan, configs=lambda cells: _within(cells, **dict.fromkeys(cells, _settings)))


def _config(holder: Fields) -> Fields:
    return _within(holder, config=_settings)


def _run_event(values: Fields) -> Fields:
    return _within(values, profile=lambda profile: migrate("profile", profile, "the bag"))


def _profile(profile: Fields) -> Fields:
    """The links' shapes have replaced the trunk in keeping the arm off itself."""
    gone = "trunk", "trunk_clearance"
    return _within(profile, hardware=lambda keys: {key: keys[key] for key in keys if key not in gone})


def _task(definition: Fields) -> Fields:
    return {"kind": "fetch" if "hand_speed" in definition else "reach"} | definition


_FROM_VERSION_1: dict[Format, Step] = {
    "checkpoint": _checkpoint,
    "run": dict,  # its run.json, which has not changed
    "sweep": dict,
    "run event": _run_event,
    "profile": _profile,
    "dynamics": dict,
}
# A setting can be added within a version, so these steps serve every version.
_WITH_SETTINGS: dict[Format, Step] = {"checkpoint": _config, "sweep": _sweep, "run event": _config}
# People type these, and they state no version. The steps leave a file of today as it is.
_UNVERSIONED: dict[Format, Step] = {"task": _task, "settings": _settings}
