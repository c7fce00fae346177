"""The commands that judge recordings and run experiments."""

import json
import shlex
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import typer
from threadpoolctl import threadpool_limits

from armscout.cli.flags import (
    ColumnsFlag,
    HandFlag,
    HandTopicFlag,
    JsonFlag,
    LerobotCalibrationFlag,
    MovedRobotFlag,
    ServosFlag,
    SocketDistanceFlag,
    TopicFlag,
    flag_settings,
    option,
)
from armscout.cli.learning import StoredAgentFlag, StoredTaskFlag
from armscout_core.errors import InputError, printable


def calibrate(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Tables of poses, or bags or LeRobot datasets with a tracker."
        ),
    ],
    robot: Annotated[str, option("MODEL_OR_PROFILE", "A URDF or MJCF file as it is, or a profile.")],
    out: Annotated[Path, option("FILE", "The new model. Its report goes beside it.")],
    hand: HandFlag = None,
    columns: ColumnsFlag = None,
    socket_distance: SocketDistanceFlag = None,
    topic: TopicFlag = None,
    hand_topic: HandTopicFlag = None,
    lerobot_calibration: LerobotCalibrationFlag = None,
    servos: ServosFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Correct an arm's model by a tracker, sockets or touches. Exits 1, and writes none, if no better."""
    from armscout.commands.calibrate import calibrate as run_calibration
    from armscout.exporting.lerobot import calibration_lines
    from armscout.reports.calibration.summary import calibration_report
    from armscout_core.errors import warn

    result = run_calibration(
        data,
        robot=robot,
        out=out,
        hand=hand,
        columns=",".join(columns or []),
        socket_distance=socket_distance,
        topic=topic,
        hand_topic=hand_topic,
        lerobot_calibration=lerobot_calibration,
        servos=servos,
    )
    warn(result["warnings"])
    print(json.dumps(result) if as_json else calibration_report(result).as_text())
    if "calibration" in result and not as_json:
        print("", *map(printable, calibration_lines(result)), sep="\n")
    raise typer.Exit(int(bool(result["refusal"])))


def replay(
    bag: Annotated[
        Path,
        typer.Argument(
            metavar="RECORDING",
            help="A rosbag2 folder; a .mcap, .db3 or .bag file; a table; or a LeRobot dataset.",
        ),
    ],
    policy: Annotated[
        Path | None, option("RUN_OR_POLICY", "Compare this policy, and estimate its success.")
    ] = None,
    out: Annotated[
        Path | None, option("DIR", "Write report.html, its tables and a matched simulator here.")
    ] = None,
    topic: TopicFlag = None,
    hand_topic: HandTopicFlag = None,
    baseline: Annotated[
        Path | None, option("RECORDING", "Show what has changed since this one of the same arm.")
    ] = None,
    robot: Annotated[
        str | None, option("MODEL_OR_PROFILE", "Default: the bag's, or a shipped one that fits.")
    ] = None,
    hand: HandFlag = None,
    columns: ColumnsFlag = None,
    effort_unit: Annotated[
        str | None,
        option("NM,...", "The N·m in one unit of effort, such as an ampere: for all joints, or each."),
    ] = None,
    socket_distance: SocketDistanceFlag = None,
    tolerance: Annotated[
        float,
        typer.Option(min=0, max=2, help="The share of a torque limit within which two actions are the same."),
    ] = 0.01,
    min_agreement: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit 1 if a smaller share of the actions is the same.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Diagnose the arm in a recording, audit its motion, and judge a policy by it. Needs no ROS."""
    from armscout.commands.replay import replay as run_replay
    from armscout.commands.replay import report_of

    with threadpool_limits(1):
        result = run_replay(
            bag,
            policy,
            out,
            topic,
            robot,
            tolerance,
            min_agreement,
            hand_topic,
            baseline,
            hand=hand,
            columns=",".join(columns or []),
            effort_unit=effort_unit,
            socket_distance=socket_distance,
        )
    print(json.dumps(result) if as_json else report_of(result).as_text())
    raise typer.Exit(int(result["regression"].get("passed") is False))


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
    device: Annotated[str | None, option("NAME", "Where PPO's updates run, such as cuda.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run agents × tasks × seeds. Exits 1 if a run failed."""
    from armscout.experiments.sweep import sweep as run_sweep

    if ray and workers:
        raise InputError("give --workers or --ray, not both: a cluster has its own workers")
    result = run_sweep(experiment, out, size, workers, ray, device)
    retry = f" {result['failed']} failed; the same command tries them again." * bool(result["failed"])
    text = (
        f"{result['runs']} runs.{retry} For the tables and figures: armscout report {shlex.quote(str(out))}"
    )
    print(json.dumps(result) if as_json else text)
    raise typer.Exit(int(bool(result["failed"])))


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run's folder, or a sweep's, finished or not.")
    ],
    robot: MovedRobotFlag = None,
    task: StoredTaskFlag = None,
    agent: StoredAgentFlag = None,
    targets: Annotated[
        int | None,
        typer.Option(
            min=1, max=100_000, metavar="N", help="Score a run on N unseen targets, which takes longer."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a run's report, or a sweep's tables and figures."""
    from armscout_core.learning.run_folder import RunFolder

    with threadpool_limits(1), ExitStack() as stack:
        if RunFolder(folder).manifest.exists():
            from armscout.commands.report_run import report_run
            from armscout.reports.runs.results import verdict_report

            stack.enter_context(redirect_stdout(sys.stderr))  # for what a user's own code prints
            result = report_run(folder, flag_settings(robot=robot, task=task, agent=agent), targets)
            text = verdict_report(result).as_text()
        elif targets:
            raise InputError(f"--targets is for a run's folder, and {folder} is none")
        else:
            from rich.console import Console

            from armscout.experiments.report import report as report_sweep

            result = report_sweep(folder, Console(quiet=as_json, width=None if sys.stdout.isatty() else 240))
            text = f"Report: {result['report']}"
    print(json.dumps(result) if as_json else text)
