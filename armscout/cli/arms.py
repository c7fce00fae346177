"""The commands that set up an arm, and that move one."""

import json
import os
import shlex
import sys
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from armscout.cli.flags import (
    DiscoveryFlag,
    JsonFlag,
    LerobotCalibrationFlag,
    MovedRobotFlag,
    ServosFlag,
    flag_settings,
    option,
)
from armscout.graphs.discovery import client_environment
from armscout_core.errors import BAD_INPUT_EXIT, InputError, printable, warn


def draft(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="An MJCF, URDF or xacro file, or python://package/path.")
    ],
    out: Annotated[Path, option("FILE", "The profile to write.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME:=VALUE]...", help="A xacro file's arguments.")
    ] = None,
    hand: Annotated[str | None, option("NAME", "The site or body that is the hand.")] = None,
    base: Annotated[str | None, option("NAME", "The body that the arm stands on.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a profile for your own arm."""
    from armscout.drafting.command import draft as write_draft

    result = write_draft(model, out, hand, base, arguments or [])
    text = [
        f"Joints: {', '.join(result['joints'])}",
        f"Hand: {result['hand']}",
        f"Not driven: {', '.join(result['left_out']) or 'none'}",
        *(f"Warning: {warning}" for warning in result["warnings"]),
        *([f"Expanded the xacro into {result['urdf']}"] if "urdf" in result else []),
        f"Wrote {out}. To simulate it: armscout demo --robot {shlex.quote(str(out))}",
        "Before it drives a real arm, check each line marked CONFIRM.",
    ]
    _print(result, text, as_json)


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder or a checkpoint of scout.")],
    out: Annotated[Path, option("FILE", "URDF or MJCF, as the nominal model is.")],
    driver: Annotated[
        str | None, option("NAME", "Whose angles it takes; none for the simulator. Default: the run's.")
    ] = None,
    namespace: Annotated[
        str | None, option("NAME", "The controller's, for MoveIt. Default: sim, standin, or / on a real arm.")
    ] = None,
    robot: MovedRobotFlag = None,
    lerobot_calibration: LerobotCalibrationFlag = None,
    servos: ServosFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Write scout's calibrated model, and beside a URDF, MoveIt's configuration."""
    from armscout.exporting.command import export as write_model
    from armscout.exporting.lerobot import calibration_lines

    result = write_model(run, out, flag_settings(robot=robot), driver, namespace, lerobot_calibration, servos)
    if lerobot_calibration:
        warn(result["warnings"])
        _print(result, calibration_lines(result), as_json)
        return
    source = f"the driver {result['driver']}" if result["driver"] else "the simulator"
    text = [
        f"Wrote {out}. It takes the joint angles that {source} reports, and its hand is {result['hand']}."
    ]
    if files := result["moveit"]:
        text.append(f"Wrote {', '.join(files)}. To start MoveIt: ros2 launch {shlex.quote(files[-1])}")
    _print(result, text, as_json)


def check(
    namespace: Annotated[str, option("NAME", "The guard's namespace. Default: none.")] = "/",
    yes: Annotated[bool, typer.Option("--yes", help="Pulse the joints without asking.")] = False,
    as_json: JsonFlag = False,
    discovery_range: DiscoveryFlag = None,
) -> None:
    """Check an arm and its driver through the running guard, so that it can be enabled."""
    if find_spec("rclpy") is None:
        raise InputError("the check needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    from armscout.commands.check import check as run_check

    def asks(question: str) -> bool:
        return sys.stdin.isatty() and typer.confirm(question, err=True)

    os.environ.update(client_environment(namespace, discovery_range))
    show = partial(typer.echo, err=as_json)
    result = run_check(namespace, lambda question: yes or asks(question), asks, show)
    needs_fix = any(line["verdict"] == "fix" for line in result["findings"])
    if result["passed"]:
        show(
            f"Passed. The arm moves as soon as you run: armscout enable --namespace {shlex.quote(namespace)}"
        )
    elif "unconfirmed" in result:
        confirm = f"ros2 service call {result['confirm_service']} std_srvs/srv/Trigger"
        show(
            f"Not passed: confirm that {', '.join(result['unconfirmed'])} is reversed. Check again at a "
            f"terminal, or run: {confirm}"
        )
    elif needs_fix or result["pulsed"]:
        show("Not passed: fix the above, and check again.")
    else:
        show("Not passed: the pulses need your agreement, at a terminal or with --yes. Nothing has moved.")
    if as_json:
        print(json.dumps(result))
    raise typer.Exit(0 if result["passed"] else BAD_INPUT_EXIT if needs_fix else 1)


def goto(
    position: Annotated[
        tuple[float, float, float], typer.Argument(metavar="X Y Z", help="In m, in the arm's base frame.")
    ],
    orientation: Annotated[
        tuple[float, float, float, float] | None, option("X Y Z W", "The hand's quaternion. Default: any.")
    ] = None,
    namespace: Annotated[str, option("NAME", "The controller's. Default: sim. Give / for none.")] = "sim",
    frame: Annotated[str, option("NAME", "Another frame than the base's. It needs tf2_ros.")] = "",
    tolerance: Annotated[float | None, option("M", "The allowed distance. Default: the task's.")] = None,
    orientation_tolerance: Annotated[
        float | None,
        option("RAD", "The allowed turn. Default: 0.052, or 3°."),
    ] = None,
    timeout: Annotated[float | None, option("S", "Cancel the goal after so long.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say whether it can be reached.")] = False,
    as_json: JsonFlag = False,
    discovery_range: DiscoveryFlag = None,
) -> None:
    """Send a goal, and wait for its result. Ctrl-C cancels it."""
    import armscout

    os.environ.update(client_environment(namespace, discovery_range))
    with armscout.Client(namespace) as client:
        send = client.predict if dry_run else client.reach
        result = send(
            position,
            orientation,
            tolerance,
            timeout,
            frame=frame,
            orientation_tolerance=orientation_tolerance,
        )
    _print({"reached": result.reached} | asdict(result), [result.in_words(is_prediction=dry_run)], as_json)
    raise typer.Exit(0 if result.reached else BAD_INPUT_EXIT if result.status == "refused" else 1)


def _print(result: dict[str, Any], lines: list[str], as_json: bool) -> None:
    print(json.dumps(result) if as_json else "\n".join(map(printable, lines)))
