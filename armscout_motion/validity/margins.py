"""How cautious a motion is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Margins:
    """What a planner keeps clear of. The defaults are for work, by a model that is trusted."""

    gap: float = 0.003  # m between any two parts, however exact the model is
    gap_deviations: float = 2.5  # times the hand's expected error, by which that gap grows
    padding: float = 0.02  # m more, wherever that can be had
    recovery: float = 0.02  # m that a path must regain in each rad, from an end that has less
    dead_end_seconds: float = 2.5  # that a motion may take longer, to end where the hand can move on
    keeps_clearance: bool = False  # the profile's to the table, as to a wall of the box

    range_share: float = 1.0  # of the law's range on each side of home
    offset_deviations: float = 2.5  # times an encoder offset's expected error, that is kept from an end stop
    guard_room: float = 1.0  # of the room that a joint needs inside the guard's limits, to beat its friction
    strength_share: float = 1.0  # of a joint's torque limit, that it may need to lift its load from rest


WORK = Margins()
