"""The commands that learn, score and show a policy."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from threadpoolctl import threadpool_limits

from armscout.cli.flags import (
    ARM_TASKS,
    AgentFlag,
    CheckpointFlag,
    ConfigFlag,
    DynamicsFlag,
    EpisodesFlag,
    FaultsFlag,
    HandTopicFlag,
    JsonFlag,
    LockedFlag,
    MovedRobotFlag,
    PracticeFlag,
    RobotFlag,
    ScoredFlag,
    SeedFlag,
    SelfModelFlag,
    SensingFlag,
    TargetSeedFlag,
    TaskFlag,
    TopicFlag,
    flag_settings,
    given_settings,
    option,
)
from armscout_core.errors import InputError

StoredTaskFlag = Annotated[
    str | None, option("NAME", "The run's task, if it is your own module:Id, or a file that has moved.")
]
StoredAgentFlag = Annotated[str | None, option("NAME", "The run's agent, if it is your own module:Class.")]


def demo(
    context: typer.Context,
    agent: AgentFlag = None,
    task: Annotated[str | None, option("NAME", ARM_TASKS + ".")] = None,
    seed: SeedFlag = None,
    episodes: EpisodesFlag = None,
    robot: RobotFlag = None,
    locked: LockedFlag = None,
    faults: FaultsFlag = None,
    dynamics: DynamicsFlag = None,
    sensing: SensingFlag = None,
    practice_seconds: PracticeFlag = None,
    config: ConfigFlag = None,
    out: Annotated[Path | None, option("DIR", "The run folder. Default: a new one under runs/.")] = None,
    checkpoint: CheckpointFlag = None,
    self_model: SelfModelFlag = None,
    eval_episodes: ScoredFlag = 100,
    record: Annotated[
        str | None, option("[DIR]", "Record a rosbag2. Default DIR: bag in the run folder.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Reach unseen targets over ROS 2. EMU-Q and scout learn first; LIBERTY runs a shipped policy."""
    from armscout.commands.demo import demo as run_demo

    given = given_settings(context, config)
    _print(lambda: run_demo(given, out, eval_episodes, record), as_json)


def train(
    context: typer.Context,
    out: Annotated[Path, option("DIR", "The run folder.")],
    agent: AgentFlag = None,
    task: TaskFlag = None,
    seed: SeedFlag = None,
    episodes: EpisodesFlag = None,
    steps: Annotated[str | None, option("N", "Train for this many decisions instead.")] = None,
    robot: RobotFlag = None,
    locked: LockedFlag = None,
    faults: FaultsFlag = None,
    dynamics: DynamicsFlag = None,
    sensing: SensingFlag = None,
    practice_seconds: PracticeFlag = None,
    config: ConfigFlag = None,
    device: Annotated[
        str | None, option("NAME", "Where PPO's updates run, such as cuda. Default: cpu.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    from_bag: Annotated[list[Path] | None, option("BAG...", "Learn from these bags instead.")] = None,
    topic: TopicFlag = None,
    hand_topic: HandTopicFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Train in simulation or from bags, with no ROS."""
    from armscout.commands import learning as commands

    if (from_bag and resume) or (topic and not from_bag):
        raise InputError("--from-bag starts a new run, so it takes no --resume; --topic needs --from-bag")
    if hand_topic and not from_bag:
        raise InputError("--hand-topic needs --from-bag")
    given = given_settings(context, config, from_bag)
    if from_bag:
        _print(lambda: commands.train_from_bags(given, from_bag, topic, out, hand_topic), as_json)
    else:
        _print(lambda: commands.train(given, out, resume=resume), as_json)


def evaluate(
    policy: Annotated[
        Path,
        typer.Argument(
            metavar="RUN_OR_POLICY", help="A run folder, a checkpoint, or a shipped policy's task."
        ),
    ],
    episodes: ScoredFlag = 100,
    seed: TargetSeedFlag = None,
    task: StoredTaskFlag = None,
    agent: StoredAgentFlag = None,
    locked: Annotated[
        str | None,
        option("JOINTS", "Lock others, for a policy that moves the hand."),
    ] = None,
    faults: Annotated[
        str | None, option("FILE|random:N", "The arm's faults. Default: those of scout's practice.")
    ] = None,
    rough: Annotated[
        str | None, option("true|false", "Whether an arm that takes faults is rough. Default: as it was.")
    ] = None,
    self_model: SelfModelFlag = None,
    dynamics: DynamicsFlag = None,
    robot: MovedRobotFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a run on unseen targets, beside chance."""
    from armscout.commands import learning as commands

    given = flag_settings(task=task, agent=agent, locked=locked, robot=robot, self_model=self_model)
    given |= flag_settings(faults=faults, rough=rough, dynamics=dynamics)
    _print(lambda: commands.evaluate(given, policy, episodes, seed), as_json)


def view(
    policy: Annotated[
        Path | None,
        typer.Argument(metavar="RUN_OR_POLICY", help="Default: the latest in runs/, or the shipped Jaco's."),
    ] = None,
    video: Annotated[Path | None, option("FILE", "Write an .mp4 or a .gif instead.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, max=120, help="How long to play. Default: 20 in a video; else until closed."),
    ] = None,
    before: Annotated[
        bool,
        typer.Option("--before", help="Film chance beside it, or for scout a Jacobian controller."),
    ] = False,
    practice: Annotated[
        bool, typer.Option("--practice", help="For scout: first show a new practice, ten times as fast.")
    ] = False,
    seed: TargetSeedFlag = None,
    faults: FaultsFlag = None,
    self_model: SelfModelFlag = None,
    robot: MovedRobotFlag = None,
    task: StoredTaskFlag = None,
    agent: StoredAgentFlag = None,
) -> None:
    """Watch a policy, in MuJoCo's viewer or in a video."""
    from armscout.viewing import backend

    if before and not video:
        raise InputError("--before needs --video")
    if before and practice:
        raise InputError("give --before or --practice, but not both")
    if video:
        backend.prepare_video(video)
    else:
        backend.require_display()
    from armscout.viewing.command import view as run_view

    given = flag_settings(robot=robot, faults=faults, self_model=self_model, task=task, agent=agent)
    with threadpool_limits(1):
        run_view(policy, given, video, seconds, seed, before, practice)
    if video:
        print(f"Video: {video}")


def _print(command: Callable[[], dict[str, Any]], as_json: bool) -> None:
    """Runs it, and keeps stdout for its result, whatever a user's own code prints."""
    from armscout.reports.runs.results import run_report

    with threadpool_limits(1), redirect_stdout(sys.stderr):
        result = command()
    print(json.dumps(result) if as_json else run_report(result).as_text())
