"""`emuq_node`: learns with EMU-Q or one of its baselines, or runs a checkpoint."""

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.run import Run
from armscout_core.ros.controller_node import ControllerNode
from armscout_core.ros.node import run_node
from emuq_node.agents import AGENTS
from emuq_node.config import EmuqConfig
from emuq_node.emuq import Emuq


class EmuqNode(ControllerNode):
    def __init__(self, name: str) -> None:
        super().__init__(name, AGENTS, writable=("kappa",))
        self._kappa: float | None = None  # as set while the node runs
        self.add_on_set_parameters_callback(self._on_parameters)

    def _run_without(self, seized: list[int], position: Array) -> Run:
        run = super()._run_without(seized, position)
        if isinstance(run.agent, Emuq):
            run.agent.kappa_override = self._kappa
        return run

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "kappa" and isinstance(self.controller.run.agent, Emuq):
                try:
                    kappa = Settings({"kappa": parameter.value}).check(EmuqConfig).kappa
                except InputError as error:
                    return SetParametersResult(successful=False, reason=str(error))
                self._kappa = kappa
                for run in (self.controller.run, self._opened.run):  # which differ just after a seizure
                    if isinstance(run.agent, Emuq):
                        run.agent.kappa_override = kappa
                self.report("kappa", f"kappa is now {kappa:g}", kappa=kappa)
        return SetParametersResult(successful=True)


def main() -> None:
    run_node("emuq_node", EmuqNode)


if __name__ == "__main__":
    main()
