"""The options that commands share, and the settings that a command line gives."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armscout_core.errors import InputError

if TYPE_CHECKING:
    from armscout_core.config.settings import Settings


def option(metavar: str, description: str) -> Any:
    """Taken as text: the config schema gives it its type."""
    return typer.Option(metavar=metavar, help=description, show_default=False)


_AGENTS = (
    "emuq (default), scout (default for recover), liberty (default for Fetch and push), emuq-paper, "
    "liberty-paper, or a baseline: ppo, rffq, rffq-classic, dora, vime, icm, rnd, ngu, ride, dpba, jacobian, "
    "jacobian-integral, scripted, random; or your own module:Class."
)
ARM_TASKS = (
    "jaco-reach (default), jaco-reach-weak, jaco-button, jaco-recover, jaco-push, "
    "fetch-{reach,push,pick-and-place,slide}, reach (default for your own --robot), recover (on any arm), "
    "your own FILE.yaml"
)
# How a node goes about a run, which a command decides for itself.
NODE_OPTIONS = (
    "autoplay",
    "eval_episodes",
    "exit_when_done",
    "follow",
    "learn",
    "lockstep",
    "lockstep_timeout",
    "out",
    "resume",
)
AgentFlag = Annotated[str | None, option("NAME", _AGENTS)]
TaskFlag = Annotated[
    str | None,
    option("NAME", ARM_TASKS + " or module:Id, another in docs/reference/tasks.md, or a Gymnasium id."),
]
SeedFlag = Annotated[str | None, option("N", "The same seed repeats a run exactly. Default: 0.")]
EpisodesFlag = Annotated[str | None, option("N", "Training episodes. Default: the agent's budget.")]
LockedFlag = Annotated[
    str | None, option("JOINTS", "Numbers or names, or none. Default on the Jaco: 3,4,5,6.")
]
FaultsFlag = Annotated[
    str | None, option("FILE|random:N", "The simulated arm's faults, on a recover task or jaco-push.")
]
CheckpointFlag = Annotated[str | None, option("RUN_OR_POLICY", "Run this policy.")]
SelfModelFlag = Annotated[str | None, option("RUN", "On jaco-push: use this scout run's calibrated model.")]
DynamicsFlag = Annotated[str | None, option("FILE", "Use the matched simulator that replay wrote.")]
SensingFlag = Annotated[
    str | None,
    option("reward|tracker|marker|touch", "On a recover task: what shows the hand. Default: reward."),
]
PracticeFlag = Annotated[
    str | None, option("S", "On a recover task: how long it practises. Default: 60, or 120 by touch.")
]
ConfigFlag = Annotated[Path | None, option("FILE", "A YAML file of settings.")]
TopicFlag = Annotated[str | None, option("NAME", "The bag's joint-state topic, if several fit.")]
HandTopicFlag = Annotated[str | None, option("NAME", "The bag's topic of a tracker.")]
HandFlag = Annotated[str | None, option("NAME", "The model's link or site that is the hand.")]
ColumnsFlag = Annotated[
    list[str] | None,
    option("NAME[=TITLE][:UNIT],...", "A table's other titles and units, or its order if it has no header."),
]
LerobotCalibrationFlag = Annotated[
    Path | None, option("FILE", "The arm's LeRobot calibration. --out is then a new one, with the offsets.")
]
ServosFlag = Annotated[
    str | None,
    option("feetech|dynamixel", "With --lerobot-calibration: the servos' maker. Default: feetech."),
]
SocketDistanceFlag = Annotated[float | None, option("M", "Between two sockets, which gives the arm's scale.")]
RobotFlag = Annotated[str | None, option("PROFILE", "Your own arm, from armscout draft.")]
MovedRobotFlag = Annotated[str | None, option("PROFILE", "The robot's profile, if it has moved.")]
TargetSeedFlag = Annotated[
    int | None, typer.Option(min=0, help="Draws the targets. Default: the run's seed.")
]
ScoredFlag = Annotated[int, typer.Option(min=1, max=100_000, help="Unseen targets to score on.")]
DiscoveryFlag = Annotated[
    str | None, option("RANGE", "The launch's. Default: LOCALHOST for sim, standin and replay.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def flag_settings(**flags: Any) -> "Settings":
    """Those that were given, each with its flag as its source."""
    from armscout_core.config.settings import Settings

    given = Settings.given(flags, "--{}")
    return Settings(given.values, {key: flag.replace("_", "-") for key, flag in given.sources.items()})


def given_settings(context: typer.Context, config: Path | None, bags: list[Path] | None = None) -> "Settings":
    """The file's, the command's options that are settings, and any other flags. Loose words go to `bags`."""
    from armscout_core.config.parameter_file import read_settings
    from armscout_core.config.run_config import RunConfig, layered

    keys = *RunConfig.model_fields, "checkpoint", "device"
    flags = {key: value for key, value in context.params.items() if key in keys}
    given = flag_settings(**(flags | loose_flags(context.args, bags)))
    if {"episodes", "steps"} <= set(given.values):
        raise InputError("give --episodes or --steps, not both")
    return layered(read_settings(config, NODE_OPTIONS), given) if config else given


def loose_flags(
    words: list[str], bags: list[Path] | None = None, *, like_launch: bool = False
) -> dict[str, str]:
    """Those that a command does not declare, by key. Other words go to `bags`.

    `like_launch` also takes `key:=value`, and `--key` alone for true.
    """
    flags, rest = {}, list(words)
    while rest:
        word = rest.pop(0)
        name, equals, value = word.partition("=")
        if like_launch and name.endswith(":") and not name.startswith("-"):
            name = f"--{name[:-1]}"
        if bags and not word.startswith("-"):
            bags.append(Path(word))
            continue
        if not name.startswith("--"):
            raise InputError(f"unexpected argument {word!r}; write a list without spaces, as in 3,4,5,6")
        if not equals:
            is_alone = not rest or rest[0].startswith("--") or (like_launch and ":=" in rest[0])
            value = ("true" if like_launch else "") if is_alone else rest.pop(0)
        if not value or value.startswith("--"):
            raise InputError(f"{name} is neither an option of this command nor a setting with a value")
        flags[name.removeprefix("--").replace("-", "_")] = value
    return flags
