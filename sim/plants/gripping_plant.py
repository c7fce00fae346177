"""OLD NAME, until its callers have moved."""
# mypy: ignore-errors
# ruff: noqa

from .assembly import gripper_parts, make_plant
from .plant import Plant


class _Gripping(Plant):
    closure = property(lambda self: self.gripper.closure)
    are_fingers_still = property(lambda self: self.gripper.are_fingers_still)
    is_closing = property(None, lambda self, value: setattr(self.gripper, "is_closing", value))


def GrippingPlant(task, start_stamp=0, faults=(), seed=0, block=None):
    plant = make_plant(task, start_stamp, faults, seed, gripper_parts(task, block))
    plant.__class__, plant.block = _Gripping, plant.block.tracked if block else lambda: None
    return plant
