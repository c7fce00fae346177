"""EMU-Q and its baselines, by name."""

from armscout_core.learning.catalogue import CHANCE, AgentKind, Catalogue
from emuq_node.baselines.dora import Dora
from emuq_node.baselines.jacobian import JacobianConfig, JacobianController
from emuq_node.baselines.q_learning import Rffq
from emuq_node.config import DoraConfig, EmuqConfig, RffqConfig
from emuq_node.emuq import Emuq

AGENTS: Catalogue = {
    "emuq": AgentKind(EmuqConfig, Emuq, ("features.yaml", "table-2.yaml", "emuq.yaml")),
    "emuq-paper": AgentKind(EmuqConfig, Emuq, ("features.yaml", "table-2.yaml", "emuq-paper.yaml")),
    "rffq": AgentKind(RffqConfig, Rffq, ("features.yaml", "rffq.yaml")),
    "rffq-classic": AgentKind(RffqConfig, Rffq, ("features.yaml", "rffq-classic.yaml")),
    "dora": AgentKind(DoraConfig, Dora, ("features.yaml", "dora.yaml")),
    "jacobian": AgentKind(JacobianConfig, JacobianController),
    "random": CHANCE,
}
