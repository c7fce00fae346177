"""The graph that plays a bag to the real nodes."""

from pathlib import Path

from armscout.graphs.discovery import discovery_environment
from armscout.graphs.graph import Graph, guard_and_controller
from armscout.graphs.launch_arguments import GRAPH_ARGUMENTS
from armscout.recordings.config import ReplayConfig
from armscout.recordings.policy import check_bag
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError

PATIENCE = 600.0  # s that the nodes wait for the player to read a long bag


REPLAY_ARGUMENTS = GRAPH_ARGUMENTS | {
    key: str(field.description) for key, field in ReplayConfig.model_fields.items()
}


def replay_graph(given: Settings, namespace: str = "replay", discovery_range: str = "LOCALHOST") -> Graph:
    """In lock-step, so that no state is skipped and no recorded gap is taken for a fault."""
    if not {"bag", "policy"} <= set(given.values):
        raise InputError("a replay needs both bag, a recording, and policy, a run or a shipped policy")
    config = given.check(ReplayConfig)
    paths = {key: str(Path(getattr(config, key)).expanduser()) for key in ("bag", "policy")}
    with given.naming_sources():
        check_bag(Path(paths["bag"]), Path(paths["policy"]), config.topic, config.robot)
    timing = {"lockstep": True, "lockstep_timeout": PATIENCE}
    controller = timing | {"checkpoint": paths["policy"], "robot": config.robot, "follow": True}
    plan, parameters = guard_and_controller(Settings.given(controller, "launch argument {}"))
    parameters = {"player_node": config.as_parameters() | paths | timing} | parameters
    return Graph(plan, parameters, namespace, discovery_environment(discovery_range))
