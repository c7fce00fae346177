"""A table that has a time, as a `Recording`."""

from collections import Counter

import numpy as np

from armscout.recordings.recording import Recording, Source
from armscout.recordings.series import Series
from armscout.recordings.table.table import Table, is_whole
from armscout.recordings.tracked_hand import TrackedHand, without_lost_marker
from armscout.recordings.velocities import repair_velocities
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.joints import NANOSECONDS, JointReader, nearest_turn


def as_recording(table: Table, profile: RobotProfile) -> Recording:
    assert table.seconds is not None
    stamps = np.round((table.seconds - table.seconds[0] + 1) * NANOSECONDS).astype(np.int64)
    angles, absent = JointReader(profile).continuous(table.angles), np.full_like(table.angles, np.nan)
    others = (absent if each is None else each for each in (table.velocities, table.efforts))
    states = Series(stamps, stamps, np.stack([angles, *others], axis=1))
    is_differenced, warnings = repair_velocities(states, profile.joint_names, check_units=True)
    commands, hand = Series.empty(len(profile.joints)), TrackedHand(None)
    if table.commands is not None:
        # A joint that has no command was, for all that is known, told to be where it is.
        told = np.where(np.isnan(table.commands).all(axis=0), angles, nearest_turn(table.commands, angles))
        commands = Series(stamps, stamps, told)[is_whole(told)]
    if table.points is not None:
        turns = np.zeros((len(table), 4)) if table.quaternions is None else np.nan_to_num(table.quaternions)
        readings = Series(stamps, stamps, np.hstack([table.points, turns]))
        # A tracker that is slower than the joints leaves its cells empty.
        hand = without_lost_marker(TrackedHand(readings[is_whole(table.points)], is_in_base=False), states)
    return Recording(
        Source(table.paths[0], None, profile.joint_names, [], Counter()),
        profile.joint_names,
        profile,
        states,
        is_differenced,
        reference=commands,
        hand=hand,
        warnings=table.warnings + warnings,
    )
