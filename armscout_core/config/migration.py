"""The one way from a file of format version 1 to version 2. No other module knows of version 1.

A reader passes what it has parsed through `migrate`, and then checks the result against its schema. So a step
passes on whatever is malformed. Names and values are spelt out here, because they must not follow the source.
"""

from collections.abc import Callable
from typing import Any, Literal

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
    (_LIBERTY_KEYS, {"start_under_hand": 0.0, "unpaid_reward": False}),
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
