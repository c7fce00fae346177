"""EMU-Q and its baselines, by name."""

from armscout_core.catalogue import CHANCE, AgentKind, Catalogue
from emuq_node.config import EmuqConfig, RffqConfig
from emuq_node.emuq import Emuq
from emuq_node.jacobian import JacobianConfig, JacobianController
from emuq_node.rffq import Rffq

AGENTS: Catalogue = {
    "emuq": AgentKind(EmuqConfig, Emuq, ("emuq.yaml",)),
    "emuq-paper": AgentKind(EmuqConfig, Emuq, ("emuq-paper.yaml",)),
    "rffq": AgentKind(RffqConfig, Rffq, ("rffq.yaml",)),
    "jacobian": AgentKind(JacobianConfig, JacobianController),
    "random": CHANCE,
}
