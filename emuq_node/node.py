"""`emuq_node`: learns with EMU-Q or one of its baselines, or runs a checkpoint."""

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from armscout_core.errors import InputError
from armscout_core.ros.controller_node import ControllerNode
from armscout_core.ros.node import run_node
from armscout_core.settings import Settings
from emuq_node.agents import AGENTS
from emuq_node.config import EmuqConfig
from emuq_node.emuq import Emuq


class EmuqNode(ControllerNode):
    def __init__(self, name: str) -> None:
        super().__init__(name, AGENTS, writable=("kappa",))
        self.add_on_set_parameters_callback(self._on_parameters)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "kappa" and isinstance(agent := self.controller.run.agent, Emuq):
                try:
                    kappa = Settings({"kappa": parameter.value}).check(EmuqConfig).kappa
                except InputError as error:
                    return SetParametersResult(successful=False, reason=str(error))
                agent.kappa_override = kappa
                self.report("kappa", f"kappa is now {kappa:g}", kappa=kappa)
        return SetParametersResult(successful=True)


def main() -> None:
    run_node("emuq_node", EmuqNode)


if __name__ == "__main__":
    main()
