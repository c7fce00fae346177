"""JointTorque and JointVelocity: `float32 joint1` to `joint7`, and no header."""

from std_msgs.msg import Float32MultiArray as JointTorque

FIELDS = [f"joint{number}" for number in range(1, 8)]
_carrier_init = JointTorque.__init__


def _init(self, **fields):
    assert set(fields) <= set(FIELDS), f"JointTorque has no {set(fields) - set(FIELDS)}"
    assert all(isinstance(value, float) for value in fields.values()), "a float32 field takes a float"
    _carrier_init(self, data=[fields.get(name, 0.0) for name in FIELDS] if fields else [])


JointTorque.__init__ = _init
for _index, _name in enumerate(FIELDS):
    setattr(JointTorque, _name, property(lambda self, index=_index: self.data[index]))

JointVelocity = JointTorque
