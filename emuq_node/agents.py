"""EMU-Q and its baselines, by name."""

from functools import partial

from armscout_core.learning.catalogue import CHANCE, AgentKind, Catalogue
from emuq_node.baselines import jacobian, jacobian_integral, q_learning
from emuq_node.baselines.dora import Dora
from emuq_node.baselines.jacobian import JacobianConfig, JacobianController
from emuq_node.baselines.jacobian_integral import JacobianIntegral, JacobianIntegralConfig
from emuq_node.baselines.q_learning import Rffq
from emuq_node.config import DoraConfig, EmuqConfig, RffqConfig
from emuq_node.emuq import Emuq, require_fit
from emuq_node.hand_encoding import chooses_hand_velocity, gentle_on_a_driver
from emuq_node.scout import agent as scout
from emuq_node.scout.config import ScoutConfig

_emuq = partial(
    AgentKind,
    EmuqConfig,
    Emuq,
    require_fit=require_fit,
    gives_velocities=chooses_hand_velocity,
    for_new_run=gentle_on_a_driver,
)
_q_learning = partial(AgentKind, require_fit=q_learning.require_fit)
_steering = partial(AgentKind, gives_velocities=lambda task, config: True)

AGENTS: Catalogue = {
    "emuq": _emuq(("features.yaml", "table-2.yaml", "emuq.yaml")),
    "emuq-paper": _emuq(("features.yaml", "table-2.yaml", "emuq-paper.yaml")),
    "rffq": _q_learning(RffqConfig, Rffq, ("features.yaml", "rffq.yaml")),
    "rffq-classic": _q_learning(RffqConfig, Rffq, ("features.yaml", "rffq-classic.yaml")),
    "dora": _q_learning(DoraConfig, Dora, ("features.yaml", "dora.yaml")),
    "scout": _steering(
        ScoutConfig, scout.Scout, ("scout.yaml",), require_fit=scout.require_fit, models_its_arm=True
    ),
    "jacobian": _steering(JacobianConfig, JacobianController, require_fit=jacobian.require_fit),
    "jacobian-integral": _steering(
        JacobianIntegralConfig,
        JacobianIntegral,
        ("jacobian-integral.yaml",),
        require_fit=jacobian_integral.require_fit,
    ),
    "random": CHANCE,
}
