"""Stamps that stand still, odd joints and second publishers lose no good state, and invent no motion."""

from dataclasses import replace

import numpy as np
import pytest

from armscout.recordings.bag.reader import read_bag
from armscout_core.errors import InputError
from rigs.bags import MS, NAMES, write
from tests.armscout.recordings.test_reading import CLEAN, assert_clean


def read(tmp_path, messages):
    return read_bag(write(tmp_path / "bag", sorted(messages, key=lambda each: each.heard)))


@pytest.mark.parametrize("frozen", [range(200), range(150, 200), range(60, 90)])
def test_stamps_that_stand_still_give_way_to_the_recorders_times(tmp_path, frozen):
    stamp = CLEAN[frozen[0]].stamp
    recording = read(tmp_path, [replace(m, stamp=stamp) if k in frozen else m for k, m in enumerate(CLEAN)])
    assert_clean(recording)
    assert f"{len(frozen) - 1} joint states do not advance" in " ".join(recording.warnings)


@pytest.mark.parametrize("wheel", ["not finite", "heard once"])
def test_an_odd_joint_of_an_unknown_arm_is_left_out_and_named(tmp_path, wheel):
    messages = [replace(m, name=list("abcdef")) for m in CLEAN]
    if wheel == "heard once":
        messages.append(replace(CLEAN[0], name=["wheel"], position=[0.0], velocity=[], effort=[]))
    else:
        messages = [
            replace(m, name=[*m.name, "wheel"], position=[*m.position, np.nan], velocity=[], effort=[])
            for m in messages
        ]
    recording = read(tmp_path, messages)
    assert (recording.names, len(recording.states)) == (
        list("abcdef"),
        200,
    ) and "wheel" in recording.warnings[0]


@pytest.mark.parametrize("has_velocities", [False, True])
@pytest.mark.parametrize(("angle", "every"), [(0.0, 5), (1.0, 2), (0.0, 1)])
def test_a_placeholder_that_publishes_the_same_joints_is_left_out(tmp_path, angle, every, has_velocities):
    fields = {"position": [angle] * 6} | ({} if has_velocities else {"velocity": [], "effort": []})
    second = [replace(m, heard=m.heard + MS, stamp=m.stamp + MS, **fields) for m in CLEAN[::every]]
    recording = read(tmp_path, CLEAN + second)
    assert_clean(recording)
    assert f"disagree; {len(second)} messages" in recording.warnings[0]


def test_an_arm_at_rest_is_no_second_publisher(tmp_path):
    resting = [replace(m, position=CLEAN[min(k, 80)].position) for k, m in enumerate(CLEAN)]
    recording = read(tmp_path, resting)
    assert len(recording.states) == 200 and not recording.warnings


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([replace(m, name=[*NAMES, "f1", "f2"]) for m in CLEAN], "8 names and 6 positions"),
        ([replace(m, name=[*NAMES[:5], NAMES[0]]) for m in CLEAN], f"the name {NAMES[0]} twice"),
        ([replace(m, position=[np.nan, *m.position[1:]]) for m in CLEAN], f"finite position of {NAMES[0]}$"),
        ([replace(m, position=np.add(m.position, k % 2)) for k, m in enumerate(CLEAN)], "two publishers"),
    ],
)
def test_what_cannot_be_repaired_gets_its_true_reason(tmp_path, messages, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, messages)
