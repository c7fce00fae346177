"""`emuq_node`: learns with EMU-Q or one of its baselines, or runs a checkpoint."""

from functools import partial

from armscout_core.ros.controller.node import ControllerNode
from armscout_core.ros.node import run_node
from emuq_node.agents import AGENTS


def main() -> None:
    run_node("emuq_node", partial(ControllerNode, agents=AGENTS))


if __name__ == "__main__":
    main()
