"""The ROS graphs as plain data, which the launch files, `armscout up` and `armscout demo` start."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from armscout.graphs.discovery import STANDIN_NAMESPACE, discovery_environment
from armscout.graphs.ports import PageConfig
from armscout.recordings.bag.writer import require_new_bag
from armscout.simulator import sim
from armscout.training.agents import AGENTS, node_of, with_default_agent
from armscout.training.faults import practised_faults, simulated_arm
from armscout.viewing.backend import require_display, require_rviz
from armscout_core.config.definitions import run_keys_of
from armscout_core.config.files import shipped_config
from armscout_core.config.node_config import (
    CellNodeConfig,
    ControllerConfig,
    FaultyArmConfig,
    GuardConfig,
    SimConfig,
)
from armscout_core.config.run_config import RunConfig, TaskConfig
from armscout_core.config.settings import Schema, Settings
from armscout_core.description.dynamics_file import written_in_place
from armscout_core.description.hardware import require_kinova_msgs
from armscout_core.description.task_files import task_definition, with_default_task
from armscout_core.errors import InputError
from armscout_core.learning.run_folder import RunFolder, fresh_run_path
from armscout_core.ros import topics
from armscout_core.tasks.button import ButtonTask
from armscout_core.wiring.node_plan import NodePlan, plan_node

MODULES = {
    "sim_node": "sim.node",
    "standin_node": "sim.standin.node",
    "guard_node": "guard_node.node",
    "emuq_node": "emuq_node.node",
    "liberty_node": "liberty_node.node",
    "recorder_node": "armscout.recordings.recorder_node",
    "player_node": "armscout.recordings.player_node",
    "display_node": "armscout.viewing.node",
    "page_node": "armscout.live.node",
}
RECORDER, DISPLAY, PAGE = "recorder_node", "display_node", "page_node"
_STANDIN_KEYS = [
    key for key in sim.StandinConfig.model_fields if key not in ("driver", "button", *RunConfig.model_fields)
]


class Rehearsal(Schema):
    """The launch argument that puts a stand-in in a driver's place."""

    standin: bool = False
    """Start a stand-in, a simulated arm behind the driver's topics, in the namespace `standin`."""


class Displays(Schema):
    """The launch arguments that show a running graph."""

    viewer: bool = False
    """Open MuJoCo's viewer on the arm."""
    rviz: bool = False
    """Open RViz on the arm's markers. Its Publish Point tool sends a goal."""


@dataclass(frozen=True)
class Graph:
    """The nodes to start, with their parameters and where they run."""

    plan: NodePlan  # as the controller will make it from its parameters
    parameters: dict[str, dict[str, Any]]  # by executable
    namespace: str
    environment: dict[str, str]
    rviz_arguments: list[str] | None = None

    @property
    def controller(self) -> str:
        return node_of(self.plan.run.config.agent)

    @property
    def learns(self) -> bool:
        return bool(self.plan.options.learn)

    def outlives(self, executable: str) -> bool:
        """The guard goes on holding a real arm whose controller has ended, and nothing needs an onlooker."""
        is_hardware = bool(self.parameters["guard_node"]["driver"])
        return executable in (RECORDER, DISPLAY, PAGE, "rviz2") or (
            is_hardware and executable == self.controller
        )

    def recorded(self, folder: Path) -> "Graph":
        """The recorder starts first, so that it also stops last."""
        require_new_bag(folder)
        task = self.plan.task
        recorder = {
            "record": str(folder),
            "states": task.arm.driver.states if task.arm.driver else topics.JOINT_STATES,
            "lockstep": self.parameters["guard_node"]["lockstep"],
            "request_field": task.arm.request_field,
            "practice": task.practice is not None,
            "marker_topic": self.plan.options.marker_topic,
        } | ({"reward_topic": task.reward_topic} if task.reward_topic else {})
        parameters = {RECORDER: recorder} | self.parameters
        if player := parameters.get("player_node"):
            parameters["player_node"] = player | {"listeners": len(parameters) - 1}
        return replace(self, parameters=parameters)

    def with_page(self, given: Settings) -> "Graph":
        """The page starts first too, so that it shows the arm until that has stopped."""
        parameters = {PAGE: given.check(PageConfig).as_parameters()} | self.parameters
        if RECORDER in parameters and (player := parameters.get("player_node")):
            # Or the player could take the page for the recorder, and begin without that.
            parameters["player_node"] = player | {"listeners": player["listeners"] + 1}
        return replace(self, parameters=parameters)


def shown(build: Callable[..., Graph], given: Settings, **placement: str) -> Graph:
    """What `build` makes of `given`, with the displays that it asks for."""
    wanted = given.only(Displays).check(Displays)
    graph = build(given.without(*Displays.model_fields), **placement)
    if not (wanted.viewer or wanted.rviz):
        return graph
    with given.naming_sources():
        require_display()
        if wanted.rviz:
            require_rviz()
    task, guard = graph.plan.task, graph.parameters["guard_node"]
    # Never in lock-step, whose reliable topics a slow window would hold up.
    display = {key: guard[key] for key in CellNodeConfig.model_fields} | {
        "lockstep": False,
        "viewer": wanted.viewer,
    }
    plant = graph.parameters.get("sim_node") or graph.parameters.get("standin_node") or {}
    display |= {key: plant[key] for key in ("faults", "rough", "seed") if task.fault_model and key in plant}
    arguments = ["-d", str(shipped_config("armscout.rviz")), "-f", task.arm.base_frame]
    parameters = graph.parameters | {DISPLAY: display}
    return replace(graph, parameters=parameters, rviz_arguments=arguments if wanted.rviz else None)


def sim_graph(given: Settings, namespace: str = "sim", discovery_range: str = "LOCALHOST") -> Graph:
    """Checks the settings as the nodes would, so that bad input is refused before any starts."""
    if "driver" in given.values:
        raise InputError(
            f"{given.sources['driver']}: only armscout up and jaco_hardware.launch.py take a driver"
        )
    scene = given.only(SimConfig).check(SimConfig)
    seized = scene.seized
    if not (seized or has_checkpoint(given)):  # the task's damage, of which all nodes are told
        given = Settings({"locked": _default_damage(given)}) | given
    if "faults" in run_keys_of(str(given.values.get("task"))) and not scene.block:
        given = Settings({"autoplay": True}) | given  # so that it shows what it has learned
    plan, parameters = guard_and_controller(given.without("seized", "faults", "block"))
    with given.naming_sources():
        sim.gripper_parts(plan.task, scene.block)
    _require_joints(plan, given, seized)
    plant = {key: parameters["guard_node"][key] for key in CellNodeConfig.model_fields}
    plant |= {"block": scene.as_parameters()["block"]} if scene.block else {}
    parameters = {
        "sim_node": plant | {"seized": ",".join(seized)} | _faulty_arm(plan, parameters, given)
    } | parameters
    return Graph(plan, parameters, namespace, discovery_environment(discovery_range))


def hardware_graph(given: Settings, namespace: str = "", discovery_range: str = "") -> Graph:
    """The driver is the user's to start, unless `standin` is set."""
    rehearses = given.only(Rehearsal).check(Rehearsal).standin
    of_a_standin = *_STANDIN_KEYS, "faults", "dynamics", "rough"
    for key in (key for key in of_a_standin if key in given.values and not rehearses):
        raise InputError(
            f"{given.sources[key]}: {key} describes a stand-in, so it needs --standin, or standin:=true"
        )
    plan, parameters = guard_and_controller(given.without("standin", "faults", *_STANDIN_KEYS))
    task = plan.task
    if task.arm.driver is None:
        drivers = ", ".join(task.arm.profile.hardware.drivers) if task.arm.profile.hardware else "none"
        raise InputError(
            f"give --driver NAME, or driver:=NAME. The drivers of {task.arm.profile.name}: {drivers}"
        )
    if task.arm.driver.is_kinova:
        require_kinova_msgs()
    if rehearses:
        needs_profile = task.arm.profile.reach or task.fault_model  # for the table and the obstacles
        own = Settings({"robot": task.definition.robot if needs_profile else None, "task": task.name})
        arm = Settings(_faulty_arm(plan, parameters, given))
        if not (task.practice or plan.run.config.self_model):  # only a calibrated model is tied to its arm
            arm = arm.without("rough")
        standin = (given | own | arm).only(sim.StandinConfig).check(sim.StandinConfig)
        with given.naming_sources():
            sim.load_behaviour(standin.driver, task.arm.profile)
        _require_joints(plan, given, standin.seized)
        parameters = {"standin_node": standin.as_parameters()} | parameters
        namespace, discovery_range = namespace or STANDIN_NAMESPACE, discovery_range or "LOCALHOST"
    return Graph(plan, parameters, namespace, discovery_environment(discovery_range))


def guard_and_controller(given: Settings) -> tuple[NodePlan, dict[str, dict[str, Any]]]:
    """The controller gets what the user gave, as from `ros2 run`, and what all nodes must agree on."""
    guard = given.only(GuardConfig).check(GuardConfig).as_parameters()
    given = given.without("speed_share")
    plan = plan_node(AGENTS, given if has_checkpoint(given) else with_default_agent(given))
    resolved = plan.run.config.as_parameters() | plan.options.as_parameters()
    guard |= {key: resolved[key] for key in CellNodeConfig.model_fields}
    passed = {"agent", *given.values, *CellNodeConfig.model_fields, *ControllerConfig.model_fields}
    if plan.is_provisional:
        passed.remove("locked")
    controller = {key: value for key, value in resolved.items() if key in passed and value != ""}
    return plan, {"guard_node": guard, node_of(plan.run.config.agent): controller}


def _faulty_arm(plan: NodePlan, parameters: dict[str, dict[str, Any]], given: Settings) -> dict[str, Any]:
    """The plant's parameters. It keeps its faults in the run folder, so that is chosen here."""
    config, checkpoint, out = plan.run.config, plan.run.checkpoint, plan.options.out
    given = practised_faults(checkpoint) | given if checkpoint else given
    faults = (
        (Settings({"task": config.task}) | given.only(FaultyArmConfig))
        .without("faults_out")
        .check(RunConfig)
        .faults
    )
    with given.naming_sources():
        dynamics = written_in_place(config.dynamics, plan.task.arm.profile)
    matched = {"dynamics": dynamics} if dynamics else {}
    parameters[node_of(config.agent)] |= matched  # for the run folder, so that `eval` has the same arm
    if isinstance(plan.task, ButtonTask):
        button = sim.Button.drawn(plan.task, config.seed)
        return matched | {"button": json.dumps([*button.place.tolist(), button.radius])}
    if not plan.task.fault_model:
        return matched
    with given.naming_sources():
        faults, seed, rough = simulated_arm(config, faults)
        faults = sim.self_contained(faults or "none", plan.task)
    if plan.options.learn and not out:
        out = parameters[node_of(config.agent)]["out"] = str(fresh_run_path(config).resolve())
    if out and not plan.options.resume:
        with given.naming_sources():
            RunFolder(Path(out)).require_own_faults()
    faults_out = str(RunFolder(Path(out)).faults) if out else ""
    return matched | {
        "faults": faults,
        "rough": rough,
        "sensing": config.sensing,
        "seed": seed,
        "faults_out": faults_out,
    }


def _default_damage(given: Settings) -> tuple[str, ...]:
    with given.naming_sources():
        return task_definition(with_default_task(given).only(TaskConfig).check(TaskConfig)).locked


def _require_joints(plan: NodePlan, given: Settings, seized: tuple[str, ...]) -> None:
    try:
        list(map(plan.task.arm.profile.joint_index, seized))
    except InputError as error:
        raise InputError(f"{given.sources['seized']}: {error}") from error


def has_checkpoint(given: Settings) -> bool:
    options = given.only(ControllerConfig).check(ControllerConfig)
    return options.resume or options.checkpoint is not None
