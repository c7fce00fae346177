"""An agent that changes its request on every control period, and notes what became of each."""

from functools import partial

import numpy as np

from armscout_core.config.run_config import RunConfig
from armscout_core.learning.agent import RandomAgent
from armscout_core.learning.catalogue import AgentKind


class PeriodAgent(RandomAgent):
    """A random agent whose joint 1 gets a tiny torque that counts the periods, and joint 2 too much."""

    acts_every_period = True

    def begin_episode(self, plan):
        super().begin_episode(plan)
        self.asked, self.applied = [], []

    def refine(self, request, state):
        self.applied.append(state.applied)
        self.asked.append(np.zeros_like(request))
        self.asked[-1][:2] = len(self.asked) / 1000, 20 * (len(self.asked) < 5)
        return self.asked[-1]

    def end_episode(self):
        asked, applied = np.array(self.asked[:-1]), np.array(self.applied[1:])
        return {
            "periods": len(self.asked),
            "error_on_joint_1": np.abs(applied - asked)[:, 0].max(),
            "most_on_joint_2": applied[:, 1].max(),
        }


AGENTS = {"periods": AgentKind(RunConfig, PeriodAgent)}


def main():
    from armscout_core.ros.controller.node import ControllerNode
    from armscout_core.ros.node import run_node

    run_node("emuq_node", partial(ControllerNode, agents=AGENTS))
