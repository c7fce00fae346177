"""The topics' quality of service. It is quick to import, since `armscout stop` needs it."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

RELIABLE = QoSProfile(depth=10)
RECORDED = QoSProfile(depth=1000)  # a recorder that falls behind can catch up
# A late joiner still learns the run's config and whether the guard is enabled.
EVENT_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RESULTS = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # none is lost to discovery
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def state_qos(lockstep: bool) -> QoSProfile:
    """Best effort hears every driver. Lock-step must lose nothing."""
    return RELIABLE if lockstep else QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
