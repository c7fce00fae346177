"""SetTorqueControlMode: `uint16 state`, and an empty response."""

from rcl_interfaces.srv import ListParameters as SetTorqueControlMode

_Request = SetTorqueControlMode.Request
_carrier_init = _Request.__init__


def _init(self, state=0):
    assert type(state) is int and 0 <= state < 2**16, "a uint16 field takes an int"
    _carrier_init(self, depth=state)


_Request.__init__ = _init
_Request.state = property(lambda self: self.depth)
