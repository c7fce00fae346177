"""The graph that plays a bag to the real nodes."""

from pathlib import Path

from pydantic import Field

from armscout.graphs.discovery import discovery_environment
from armscout.graphs.graph import Graph, guard_and_controller
from armscout.graphs.launch_arguments import GRAPH_ARGUMENTS
from armscout.replay.policy import open_bag
from armscout_core.config.node_config import NodeConfig
from armscout_core.config.settings import Schema, Settings
from armscout_core.errors import InputError

PATIENCE = 600.0  # s that the nodes wait for the player to read a long bag


class ReplayConfig(Schema):
    bag: str
    """The bag to play."""
    policy: str
    """The policy to run: a run folder, a checkpoint file, or the task of a shipped policy."""
    topic: str | None = None
    """The bag's joint-state topic, if several fit."""
    robot: str | None = None
    """The path of the robot's profile, if it has moved since training."""
    speed: float = Field(1.0, ge=0)
    """The playback speed, as a multiple of the recorded one. 0 is as fast as the nodes answer."""


class PlayerConfig(ReplayConfig, NodeConfig):
    pass


REPLAY_ARGUMENTS = GRAPH_ARGUMENTS | {
    key: str(field.description) for key, field in ReplayConfig.model_fields.items()
}


def replay_graph(given: Settings, namespace: str = "replay", discovery_range: str = "LOCALHOST") -> Graph:
    """In lock-step, so that no state is skipped and no recorded gap is taken for a fault."""
    if not {"bag", "policy"} <= set(given.values):
        raise InputError("give bag:=BAG and policy:=RUN_OR_POLICY")
    config = given.check(ReplayConfig)
    paths = {key: str(Path(getattr(config, key)).expanduser()) for key in ("bag", "policy")}
    with given.naming_sources():
        open_bag(Path(paths["bag"]), Path(paths["policy"]), config.topic, config.robot)
    timing = {"lockstep": True, "lockstep_timeout": PATIENCE}
    controller = timing | {"checkpoint": paths["policy"], "robot": config.robot, "follow": True}
    opened, parameters = guard_and_controller(Settings.given(controller, "launch argument {}"))
    parameters = {"player_node": config.as_parameters() | paths | timing} | parameters
    return Graph(opened.run, parameters, namespace, discovery_environment(discovery_range))
