"""What a bag tells of an arm, judged by the faults that its stand-in was given."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import yaml

from armscout_core.robot.faults import Fault
from rigs.bags import EPOCH, MS, NAMES, Joints, Place, Raw, swinging, write
from rigs.ordinary_motion import HAND_TOPIC, SPREAD, ordinary_motion
from tests.helpers import assert_refused

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ordinary motion")]
SEED, SECONDS = 1000, 40
FAULTS = [
    Fault(kind="encoder_offset", joint=2, size=0.12),
    Fault(kind="friction", joint=3, size=2.2),
    Fault(kind="gain", joint=5, size=-1),
    Fault(kind="payload", size=0.4),
]
SIZES = {(each.kind, each.joint): each.size for each in FAULTS}
OFFSET, FRICTION, REVERSAL, PAYLOAD = SIZES


@cache
def faulty():
    """Smooth, so that each fault's size is exact. A rough arm's own flaws come on top of them."""
    return ordinary_motion(FAULTS, SEED, SECONDS, rough=False)


@cache
def healthy():
    return ordinary_motion([], SEED, SECONDS, tour=1, mass_scale=1.6, friction_scale=1.3)


def without(messages, topic):
    return [each for each in messages if each.topic != topic]


def with_efforts(messages, change):
    """And without the applied torques or the fingers."""

    def changed(state):
        columns = [state.name.index(name) for name in NAMES]
        position, velocity, effort = np.array([state.position, state.velocity, state.effort])[:, columns]
        return replace(state, name=NAMES, position=position, velocity=velocity, effort=change(effort))

    return [
        changed(each) if isinstance(each, Joints) else each for each in without(messages, "/torque_applied")
    ]


def with_hand(messages, change):
    return [change(each) if isinstance(each, Place) else each for each in messages]


def sizes(result):
    return {(each["kind"], each.get("joint")): each["size"] for each in result["diagnosis"]}


def assert_named(result, sites, rel):
    """Heavier links look much like a payload, so its size is held to 70 g and to its own interval."""
    found, (low, high) = sizes(result), result["diagnosis"][-1]["interval"]
    assert found.pop(PAYLOAD) == pytest.approx(SIZES[PAYLOAD], abs=0.07) and low < SIZES[PAYLOAD] < high
    assert found == pytest.approx({site: SIZES[site] for site in sites if site != PAYLOAD}, rel=rel)


def asked(result, words):
    return [each for each in result["open_questions"] if words in each["text"]]


@pytest.fixture
def diagnose(replay, tmp_path):
    return lambda messages, *flags: replay(
        write(tmp_path / "bag", messages), "--hand-topic", HAND_TOPIC, *flags
    )


@pytest.mark.release
def test_ordinary_motion_names_each_fault_and_gives_a_simulator_that_train_takes(
    diagnose, armscout, tmp_path
):
    result = diagnose(faulty(), "--out", "out")
    assert_named(result, SIZES, rel=0.05)
    assert [row["state"] for row in result["joints"]] == [
        "well",
        "faulty",
        "faulty",
        "well",
        "faulty",
        "well",
    ]
    assert result["verdict"]["well"]["answer"] == "no"
    match, errors = result["matched_simulator"], result["efforts"]["errors_nm"]
    assert match["drift_after_rad"] < match["drift_before_rad"] / 5 and match["tested_from_s"] > SECONDS / 2
    assert errors["fitted"] < 0.8 * errors["model_with_offset"] < 0.8 * errors["model"]

    fitted = yaml.safe_load((tmp_path / "out/fitted_dynamics.yaml").read_text())["joints"]
    assert fitted[NAMES[2]]["friction"] == pytest.approx(2.2 * 2, rel=0.05)  # the model has 2 N·m
    assert fitted[NAMES[4]]["gain"] == pytest.approx(-1, rel=0.05)
    files = "--dynamics", "out/fitted_dynamics.yaml", "--faults", "out/found_faults.yaml"
    flags = "--task", "jaco-recover", "--sensing", "tracker", "--practice-seconds", 30
    twin = json.loads(armscout("train", *flags, *files, "--out", "twin", "--json")[1])
    assert sizes(twin) == pytest.approx(SIZES, rel=0.1)


@pytest.mark.release
@pytest.mark.usefixtures("brief_drift")
def test_other_masses_and_friction_are_a_finding_about_the_model(diagnose):
    result = diagnose(healthy())
    assert result["diagnosis"] == [] and result["verdict"]["well"]["answer"] == "yes"
    assert result["efforts"]["gravity_scale"] == pytest.approx(1.6, rel=0.03)
    assert any("1.6 times the model's" in note for note in result["diagnosis_notes"])


@pytest.mark.parametrize("sign", [pytest.param(1, marks=pytest.mark.release), -1])
@pytest.mark.usefixtures("brief_drift")
def test_efforts_alone_show_all_but_a_motor(diagnose, sign):
    result = diagnose(with_efforts(faulty(), lambda efforts: sign * efforts))
    assert_named(result, (OFFSET, FRICTION, PAYLOAD), rel=0.08)
    assert asked(result, "hide a weak, strong or reversed motor")
    assert any("opposite sign" in note for note in result["diagnosis_notes"]) == (sign < 0)


@pytest.mark.parametrize(
    ("change", "words", "joints"),
    [
        pytest.param(
            lambda efforts: efforts * [1, -1, 1, 1, 1, 1],
            "opposite sign to the others'",
            [2],
            marks=pytest.mark.release,
        ),
        (lambda efforts: efforts + np.array([0, 0, 2.4, 0.8, 0, -1]), "a sensor's zero", [3, 4, 6]),
        (lambda efforts: efforts * [1, 1, 0, 1, 1, np.nan], "absent or never change", [3, 6]),
    ],
)
@pytest.mark.usefixtures("brief_drift")
def test_a_sensors_own_sign_or_zero_is_a_question_and_no_fault(diagnose, change, words, joints):
    result = diagnose(with_efforts(healthy(), change))
    assert result["diagnosis"] == [] and [each["joints"] for each in asked(result, words)] == [joints]
    assert result["verdict"]["well"]["answer"] == "partly"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        pytest.param(lambda _: (), "absent", marks=pytest.mark.release),
        pytest.param(lambda efforts: efforts * np.nan, "not finite", marks=pytest.mark.release),
        (np.zeros_like, "all zero"),
    ],
)
def test_useless_efforts_leave_the_geometry(diagnose, change, words):
    result = diagnose(with_efforts(faulty(), change))
    assert list(sizes(result)) == [OFFSET] and len(asked(result, words)) == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda seen: replace(seen, position=np.zeros(3)), "as from a hidden marker"),
        pytest.param(
            lambda seen: Raw(seen.topic, seen.heard, "std_msgs/msg/String", b""),
            "is a std_msgs/msg/String",
            marks=pytest.mark.release,
        ),
        pytest.param(
            lambda seen: replace(seen, position=[np.nan] * 3), "no finite position", marks=pytest.mark.release
        ),
    ],
)
@pytest.mark.usefixtures("without_simulator")
def test_a_useless_hand_leaves_the_dynamics(diagnose, change, words):
    result = diagnose(with_hand(faulty(), change))
    assert {FRICTION, REVERSAL, PAYLOAD} <= sizes(result).keys() and OFFSET not in sizes(result)
    assert len(asked(result, words)) == 1 and result["hand"] is None


@pytest.mark.parametrize("late", [pytest.param(120 * MS, marks=pytest.mark.release), 5000_000 * MS])
@pytest.mark.usefixtures("without_simulator")
def test_a_hand_with_late_stamps_or_another_clock_still_serves(diagnose, late):
    result = diagnose(with_hand(faulty(), lambda seen: replace(seen, stamp=seen.stamp + late)))
    assert_named(result, SIZES, rel=0.05)
    assert any("another clock" in each for each in result["warnings"]) == (late > 1000 * MS)


@pytest.mark.parametrize(
    "change",
    [
        lambda state: None if 8e9 < state.stamp - EPOCH < 11e9 else state,
        pytest.param(lambda state: replace(state, velocity=()), marks=pytest.mark.release),
        pytest.param(
            lambda state: replace(state, velocity=np.zeros_like(state.velocity)), marks=pytest.mark.release
        ),
    ],
    ids=["a gap", "no velocities", "zero velocities"],
)
@pytest.mark.usefixtures("brief_drift")
def test_poor_joint_states_give_the_same_faults(diagnose, change):
    messages = (change(each) if each.topic == "/joint_states" else each for each in faulty())
    assert sizes(diagnose(filter(None, messages))) == pytest.approx(SIZES, rel=0.08)


@pytest.mark.usefixtures("without_simulator")
def test_without_a_hand_an_offset_does_not_pass_for_a_bias(replay, tmp_path):
    offset = [Fault(kind="encoder_offset", joint=3, size=0.2)]
    result = replay(write(tmp_path / "bag", ordinary_motion(offset, SEED, SECONDS, applied=False)))
    (question,) = asked(result, "an encoder's offset or the model's masses")
    assert result["diagnosis"] == [] and question["joints"] == [3]
    assert float(re.search(r"reads (\S+)° ± \S+ low", question["text"])[1]) == pytest.approx(11.5, abs=1.5)


@pytest.mark.usefixtures("without_simulator")
def test_a_rough_arm_is_given_its_faults_and_no_others(diagnose):
    result = diagnose(ordinary_motion(FAULTS, SEED, SECONDS, rough=True))
    assert sizes(result) == pytest.approx(SIZES, rel=0.15)


@pytest.mark.usefixtures("without_simulator")
def test_a_joint_that_hardly_moved_and_a_contact_are_no_faults(diagnose):
    def push(now):
        return np.array([6.0, 0, -8]) * (12 < now < 19)

    result = diagnose(ordinary_motion([], SEED, SECONDS, spread=SPREAD * [1, 1, 1, 0, 1, 1], push=push))
    assert result["diagnosis"] == [] and result["joints"][3]["state"] == "unknown"
    (still,), (contact,) = asked(result, "moved too little"), asked(result, "may have touched")
    assert still["joints"] == [4] and "45°" in still["settled_by"] and "between 1" in contact["text"]


@pytest.mark.usefixtures("brief_drift")
def test_a_seized_joint_is_found_from_efforts(diagnose):
    result = diagnose(ordinary_motion([Fault(kind="seized", joint=3, size=0.2)], SEED, 25, applied=False))
    assert sizes(result) == pytest.approx({("seized", 3): 0.2}, abs=0.002)


@pytest.mark.usefixtures("without_simulator")
def test_a_baseline_shows_changes_that_are_too_small_to_be_faults(diagnose, tmp_path):
    slight = [Fault(kind="friction", joint=1, size=1.25), Fault(kind="payload", size=0.15)]
    later = ordinary_motion(slight, SEED, SECONDS, mass_scale=1.6, friction_scale=1.3)
    result = diagnose(later, "--baseline", write(tmp_path / "well", healthy()))
    changes = result["baseline"]["changes"]
    assert [(each["kind"], each["joint"]) for each in changes] == [("friction", 1), ("payload", None)]
    assert "0.15 kg more" in changes[1]["text"] and result["baseline"]["not_compared"] == []


@pytest.mark.usefixtures("without_simulator")
def test_a_baseline_is_compared_as_far_as_it_goes(diagnose, tmp_path):
    baseline = write(tmp_path / "old", without(without(faulty(), HAND_TOPIC), "/torque_applied"))
    compared = diagnose(faulty(), "--baseline", baseline)["baseline"]
    assert compared["changes"] == [] and "the geometry" in compared["not_compared"][0]


def test_bad_flags_are_refused_with_the_choices(armscout, tmp_path):
    bag = write(tmp_path / "bag", faulty()[:300])
    assert_refused(armscout("replay", bag, "--hand-topic", "/tool"), f"Its poses and points: {HAND_TOPIC}")
    assert_refused(armscout("replay", bag, "--baseline", "nothing"), "--baseline: ")
    other = write(tmp_path / "other", [replace(each, name=[*"abcdef"]) for each in swinging()])
    assert_refused(armscout("replay", bag, "--baseline", other), "--baseline: ")


@pytest.mark.release
def test_scout_learns_from_ordinary_motion_and_needs_the_hand(armscout, tmp_path):
    learn = "train", "--agent", "scout", "--from-bag", write(tmp_path / "bag", faulty()), "--out", "run"
    assert_refused(armscout(*learn), "--hand-topic")
    assert not (tmp_path / "run").exists()
    assert json.loads(armscout(*learn, "--hand-topic", HAND_TOPIC, "--json")[1])["true_faults"] is None
    assert_refused(armscout("eval", "run"), "nobody knows its arm's true faults")
    truth = json.dumps([each.model_dump(exclude_defaults=True) for each in FAULTS])
    scored = json.loads(
        armscout("eval", "run", "--faults", truth, "--seed", SEED, "--episodes", 4, "--json")[1]
    )
    assert scored["success_rate"] == 1 and scored["baseline_rate"] < 0.5
