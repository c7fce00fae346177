"""`liberty_node`: runs a PPO or LIBERTY checkpoint, and can go on learning from the live topics."""

from functools import partial

from armscout_core.ros.controller.node import ControllerNode
from armscout_core.ros.node import run_node
from liberty_node.agents import AGENTS


def main() -> None:
    run_node("liberty_node", partial(ControllerNode, agents=AGENTS))


if __name__ == "__main__":
    main()
