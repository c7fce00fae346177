"""The `armscout` command line. Heavy imports wait until a command runs, so that `--help` is quick."""

import json
import shlex
import signal
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from threadpoolctl import threadpool_limits

from armscout.flags import (
    ARM_TASKS,
    AgentFlag,
    ConfigFlag,
    EpisodesFlag,
    JsonFlag,
    LockedFlag,
    MovedRobotFlag,
    RobotFlag,
    SeedFlag,
    TargetSeedFlag,
    TaskFlag,
    TopicFlag,
    given_settings,
    option,
)
from armscout_core.errors import BAD_INPUT_EXIT, InputError, RunError, printable

app = typer.Typer(
    help="A robot arm learns its task from a goal-only reward, even when damaged.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_takes_settings = app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog="Every config key is a flag too, such as --kappa 0.5. docs/configuration.md lists them.",
)


@_takes_settings
def demo(
    context: typer.Context,
    agent: AgentFlag = None,
    task: Annotated[str | None, option("NAME", ARM_TASKS + ".")] = None,
    seed: SeedFlag = None,
    episodes: EpisodesFlag = None,
    robot: RobotFlag = None,
    locked: LockedFlag = None,
    config: ConfigFlag = None,
    out: Annotated[Path | None, option("DIR", "The run folder. Default: a new one under runs/.")] = None,
    checkpoint: Annotated[str | None, option("RUN_OR_POLICY", "Run this policy instead.")] = None,
    eval_episodes: Annotated[int, typer.Option(min=1, max=100_000, help="Unseen targets to score on.")] = 100,
    record: Annotated[
        str | None, option("[DIR]", "Record a rosbag2. Default DIR: bag in the run folder.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Reach unseen targets over real ROS 2: EMU-Q learns first, and LIBERTY runs a shipped policy."""
    from armscout.demo import demo as run_demo

    given = given_settings(
        context,
        config,
        agent=agent,
        task=task,
        seed=seed,
        episodes=episodes,
        robot=robot,
        locked=locked,
        checkpoint=checkpoint,
    )
    with threadpool_limits(1):
        _print(run_demo(given, out, eval_episodes, record), as_json)


@_takes_settings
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
    config: ConfigFlag = None,
    device: Annotated[
        str | None, option("NAME", "Where PPO's updates run, such as cuda. Default: cpu.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    from_bag: Annotated[list[Path] | None, option("BAG...", "Learn from these recordings instead.")] = None,
    topic: TopicFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Train in simulation or from bags, with no ROS."""
    from armscout import commands

    flags = {
        "agent": agent,
        "task": task,
        "seed": seed,
        "episodes": episodes,
        "steps": steps,
        "robot": robot,
        "locked": locked,
        "device": device,
    }
    if (from_bag and resume) or (topic and not from_bag):
        raise InputError("--from-bag starts a new run, so it takes no --resume; --topic needs --from-bag")
    given = given_settings(context, config, from_bag, **flags)
    with threadpool_limits(1):
        if from_bag:
            _print(commands.train_from_bags(given, from_bag, topic, out), as_json)
        else:
            _print(commands.train(given, out, resume=resume), as_json)


@app.command("eval")
def evaluate(
    policy: Annotated[
        Path,
        typer.Argument(
            metavar="RUN_OR_POLICY", help="A run folder, a checkpoint, or a shipped policy's task."
        ),
    ],
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="Unseen targets to score on.")] = 100,
    seed: TargetSeedFlag = None,
    task: Annotated[str | None, option("NAME", "Refuse a checkpoint for any other task.")] = None,
    locked: Annotated[str | None, option("JOINTS", "Refuse a checkpoint for any other damage.")] = None,
    robot: MovedRobotFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a run on unseen targets, beside chance."""
    from armscout import commands
    from armscout_core.settings import Settings

    given = Settings.given({"task": task, "locked": locked, "robot": robot}, "--{}")
    with threadpool_limits(1):
        _print(commands.evaluate(given, policy, episodes, seed), as_json)


@app.command()
def view(
    policy: Annotated[
        Path | None,
        typer.Argument(
            metavar="[RUN_OR_POLICY]", help="Default: the latest in runs/, or the shipped Jaco's."
        ),
    ] = None,
    video: Annotated[Path | None, option("FILE", "Write an .mp4 or a .gif instead, with no display.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, max=120, help="How long to play. Default: 20 in a video; else until closed."),
    ] = None,
    before: Annotated[
        bool, typer.Option("--before", help="Put random actions beside it in the video.")
    ] = False,
    seed: TargetSeedFlag = None,
    robot: MovedRobotFlag = None,
) -> None:
    """Watch a policy on unseen targets, in MuJoCo's viewer or in a video."""
    from armscout.viewing import backend

    if before and not video:
        raise InputError("--before needs --video")
    backend.prepare_video(video) if video else backend.require_display()
    from armscout.viewing.command import view as run_view
    from armscout_core.settings import Settings

    with threadpool_limits(1):
        run_view(policy, Settings.given({"robot": robot}, "--{}"), video, seconds, seed, before)
    if video:
        print(f"Video: {video}")


@app.command()
def replay(
    bag: Annotated[
        Path, typer.Argument(metavar="BAG", help="A rosbag2 folder, or a .mcap, .db3 or .bag file.")
    ],
    policy: Annotated[
        Path | None, option("RUN_OR_POLICY", "Compare this policy, and estimate its success.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "Write report.html and its tables here.")] = None,
    topic: TopicFlag = None,
    robot: Annotated[str | None, option("PROFILE", "Default: the bag's, or a shipped one that fits.")] = None,
    tolerance: Annotated[
        float,
        typer.Option(min=0, max=2, help="The share of a torque limit within which two actions are the same."),
    ] = 0.01,
    min_agreement: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit 1 if a smaller share of the actions is the same.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Audit a bag, and judge the simulator and a policy by it, with no ROS."""
    from armscout.replay.command import replay as run_replay
    from armscout.replay.summary import as_text

    with threadpool_limits(1):
        result = run_replay(bag, policy, out, topic, robot, tolerance, min_agreement)
    print(json.dumps(result) if as_json else as_text(result))
    raise typer.Exit(int(result["regression"].get("passed") is False))


@app.command()
def sweep(
    experiment: Annotated[
        str,
        typer.Argument(
            metavar="EXPERIMENT",
            help="A YAML file, a shipped one such as emuq/table-1, or all of emuq or liberty.",
        ),
    ],
    out: Annotated[Path, option("DIR", "The sweep's folder. The same command resumes it.")],
    size: Annotated[
        Literal["small", "default", "paper"],
        typer.Option(help="A quick trial, our published size, or the paper's."),
    ] = "default",
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Runs at once. Default: one for each core."),
    ] = None,
    ray: Annotated[str | None, option("HOST:PORT", "Run on this Ray cluster instead.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run agents × tasks × seeds. Exits 1 if a run failed."""
    from armscout.experiments.sweep import sweep as run_sweep

    if ray and workers:
        raise InputError("give --workers or --ray, not both: a cluster has its own workers")
    result = run_sweep(experiment, out, size, workers, ray)
    retry = f" {result['failed']} failed; the same command tries them again." * bool(result["failed"])
    text = (
        f"{result['runs']} runs.{retry} For the tables and figures: armscout report {shlex.quote(str(out))}"
    )
    print(json.dumps(result) if as_json else text)
    raise typer.Exit(int(bool(result["failed"])))


@app.command()
def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run's folder, or a sweep's, finished or not.")
    ],
    as_json: JsonFlag = False,
) -> None:
    """Draw how a run learned, or a sweep's tables and figures beside the paper's values."""
    from rich.console import Console

    from armscout.experiments.report import report as report_sweep
    from armscout.run_report import report_run
    from armscout_core.run_folder import RunFolder

    console = Console(quiet=as_json, width=None if sys.stdout.isatty() else 240)
    with threadpool_limits(1):
        result = report_run(folder) if RunFolder(folder).manifest.exists() else report_sweep(folder, console)
    print(json.dumps(result) if as_json else f"Report: {result['report']}")


@app.command()
def draft(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="An MJCF or URDF file, or python://package/path.")
    ],
    out: Annotated[Path, option("FILE", "The profile to write.")],
    hand: Annotated[str | None, option("NAME", "The site or body that must reach the goal.")] = None,
    base: Annotated[str | None, option("NAME", "The body that the arm stands on.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a profile for your own arm, with the limits to confirm marked."""
    from armscout.drafting.command import draft as write_draft

    result = write_draft(model, out, hand, base)
    text = [
        f"Joints: {', '.join(result['joints'])}",
        f"Hand: {result['hand']}",
        f"Not driven: {', '.join(result['left_out']) or 'none'}",
        f"Wrote {out}. To simulate it: armscout demo --robot {shlex.quote(str(out))}",
        "Before it drives a real arm, check each line marked CONFIRM.",
    ]
    print(json.dumps(result) if as_json else "\n".join(map(printable, text)))


@app.command()
def check(
    namespace: Annotated[str, option("NAME", "The guard's namespace. Default: none.")] = "/",
    yes: Annotated[bool, typer.Option("--yes", help="Pulse the joints without asking.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check a physical arm and its driver, through the running guard. Only then can it be enabled."""
    if find_spec("rclpy") is None:
        raise InputError("the check needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    from armscout.check import check as run_check

    def agrees(question: str) -> bool:
        return yes or (sys.stdin.isatty() and typer.confirm(question, err=True))

    show = partial(typer.echo, err=as_json)
    result = run_check(namespace, agrees, show)
    needs_fix = any(line["verdict"] == "fix" for line in result["findings"])
    if result["passed"]:
        enable = f"ros2 service call {result['enable_service']} std_srvs/srv/SetBool '{{data: true}}'"
        show(f"Passed. The arm moves as soon as you run: {enable}")
    elif needs_fix or result["pulsed"]:
        show("Not passed: fix the above, and check again.")
    else:
        show("Not passed: the pulses need your agreement, at a terminal or with --yes. Nothing has moved.")
    if as_json:
        print(json.dumps(result))
    raise typer.Exit(0 if result["passed"] else BAD_INPUT_EXIT if needs_fix else 1)


def _print(result: dict[str, Any], as_json: bool) -> None:
    from armscout.results import as_text

    print(json.dumps(result) if as_json else as_text(result))


def _with_record_value(words: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""
    following = zip(words, [*words[1:], "-"], strict=False)
    return [
        "--record=" if word == "--record" and after.startswith("-") else word for word, after in following
    ]


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # honour nohup
            signal.signal(number, signal.default_int_handler)
    try:
        app(_with_record_value(sys.argv[1:]), prog_name="armscout")
    except (InputError, RunError, OSError) as error:
        print(f"armscout: error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT if isinstance(error, InputError) else 1)
