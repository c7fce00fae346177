"""Models as makers write them: each gives the right draft, a warning, or one clear refusal."""

import errno
import gc
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from armscout.drafting.command import draft
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_core.description.profile import load_profile, locate
from armscout_core.errors import InputError
from armscout_core.kinematics.forward import Kinematics
from armscout_core.tasks.registry import task_from_arguments
from armscout_motion.near_home import NearHome
from armscout_motion.tracking.executor import Executor
from sim.plants.plant import Plant
from tests.helpers import assert_refused

pytestmark = pytest.mark.slow

LIMIT = '<limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>'
INERTIA = '<inertia ixx="0.01" iyy="0.01" izz="0.001" ixy="0" ixz="0" iyz="0"/>'
INERTIAL = f'<inertial><origin xyz="0 0 0.15"/><mass value="1"/>{INERTIA}</inertial>'
BOX = '<box size="0.04 0.04 0.2"/>'
SHAPE = f'<collision><origin xyz="0 0 0.15"/><geometry>{BOX}</geometry></collision>'


def chain(axes=("0 0 1", "0 1 0", "0 1 0"), lengths=(0.1, 0.3, 0.3), limits=None, names=None, link=None):
    parts = ['<robot name="arm"><link name="l0"/><link name="tool0"/>']
    for index, (axis, length) in enumerate(zip(axes, lengths, strict=True)):
        name = names[index] if names else f"j{index + 1}"
        parts.append(
            f'<link name="l{index + 1}">{INERTIAL + SHAPE if link is None else link}</link>'
            f'<joint name="{name}" type="revolute"><parent link="l{index}"/><child link="l{index + 1}"/>'
            f'<origin xyz="0 0 {length}"/><axis xyz="{axis}"/>{limits[index] if limits else LIMIT}</joint>'
        )
    return "".join(parts) + attached(f"l{len(axes)}", "tool0", "fixed", "0 0 0.3") + "</robot>"


def attached(parent, child, kind, place="0 0 0"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="to_{child}" type="{kind}">{ends}<origin xyz="{place}"/></joint>'


def with_part(parent, kind, content):
    return chain().replace(
        "</robot>", f'<link name="part">{content}</link>{attached(parent, "part", kind)}</robot>'
    )


def with_mesh(name):
    return chain(link=INERTIAL + SHAPE.replace(BOX, f'<mesh filename="{name}"/>'))


@pytest.fixture
def drafted(tmp_path, monkeypatch):
    """Gives the profile and the warnings. The trial in simulation has tests of its own."""
    monkeypatch.setattr("armscout.drafting.command.Rehearsal.problems", lambda _: [])

    def drafted(text, name="arm.urdf", *arguments):
        (tmp_path / name).write_text(text, encoding="utf-8")
        out = Path(tempfile.mkdtemp(dir=tmp_path), "my.yaml")
        warnings = draft(str(tmp_path / name), out, None, None, arguments)["warnings"]
        return load_profile(str(out)), " ".join(warnings)

    return drafted


def test_a_missing_end_is_zero_and_a_negative_limit_is_none(drafted):
    profile, _ = drafted(chain(limits=[LIMIT, '<limit upper="1.5" effort="-1" velocity="-1"/>', LIMIT]))
    joint = profile.joints[1]
    assert joint.range == (0, 1.5) and joint.max_speed > 0.1
    assert joint.max_torque == pytest.approx(2 * profile.reach.max_torque[1], rel=0.1)


@pytest.mark.parametrize(
    ("limit", "phrase"),
    [
        ("", "no limit element"),
        ('<limit effort="1" velocity="1"/>', "from 0 to 0"),
        ('<limit lower="1" upper="-1"/>', "from 1 to -1"),
        ('<limit lower="nan" upper="1"/>', "from nan to 1"),
        ('<limit lower="0" upper="1,5"/>', "upper='1,5'"),
    ],
)
def test_a_revolute_joint_without_a_range_is_refused_by_name(limit, phrase, armscout, tmp_path):
    (tmp_path / "arm.urdf").write_text(chain(limits=[LIMIT, limit, LIMIT]))
    assert_refused(armscout("draft", "arm.urdf", "--out", "arm.yaml"), "'j2'", phrase)
    assert list(tmp_path.iterdir()) == [tmp_path / "arm.urdf"]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (chain().replace('izz="0.001"', 'izz="1"', 1), "link l1: no body has the principal moments"),
        (
            chain(link=INERTIAL.replace("0.01", "0").replace("0.001", "0")),
            "link l3: its inertia is not positive",
        ),
        (chain(link=""), "link l2: it has no mass and no shape"),
        (chain(link=SHAPE.replace("collision", "visual")), "link l2: it has no mass, so its shapes"),
        (with_part("l3", "fixed", INERTIAL.replace("0.001", "-1")), "link part: its inertia is not positive"),
        (
            with_part("l0", "fixed", SHAPE.replace(BOX, '<mesh filename="torso.dae"/>')),
            "torso.dae is missing",
        ),
    ],
    ids=["impossible", "zero", "absent", "visual", "on a finger", "on a torso"],
)
def test_what_had_to_be_guessed_or_left_out_is_named(drafted, text, phrase):
    assert phrase in drafted(text)[1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("<!-- not <mujoco> -->" + chain(), "arm.xml"),
        (chain().replace("<robot ", '<robot xmlns="http://www.ros.org" '), "other.urdf"),
        (chain().replace("collision", "visual"), "other.urdf"),
    ],
    ids=["named xml", "namespace", "visuals only"],
)
def test_an_ordinary_urdf_gives_the_plain_ones_draft(drafted, text, name):
    (plain, _), (other, warnings) = drafted(chain()), drafted(text, name)
    assert (other.joints, other.reach, warnings) == (plain.joints, plain.reach, "")
    assert Kinematics.of(other).model.ngeom == 3


def collada_in_mm(mesh):
    text = mesh.copy().apply_scale(1000).export(file_type="dae").decode()
    return text.replace("<up_axis>", '<unit name="mm" meter="0.001"/><up_axis>').encode()


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a b.dae", collada_in_mm),
        ("a b.STL", lambda mesh: mesh.export(file_type="stl_ascii").encode()),
        pytest.param(
            "a b.stl",
            lambda mesh: mesh.subdivide_to_size(0.0008, 12).export(file_type="stl"),
            marks=pytest.mark.release,
        ),
    ],
    ids=["collada", "ascii", "huge"],
)
def test_any_mesh_has_its_size_in_metres(drafted, tmp_path, file, content):
    (tmp_path / file).write_bytes(content(trimesh.creation.box([0.04, 0.06, 0.2])))
    model = Kinematics.of(drafted(with_mesh(file.replace(" ", "%20")))[0]).model
    assert sorted(np.ptp(model.mesh_vert, axis=0)) == pytest.approx([0.04, 0.06, 0.2], abs=1e-4)


def test_an_unreadable_mesh_on_the_arm_is_refused_unless_an_stl_lies_beside_it(drafted, tmp_path):
    (tmp_path / "part.dae").write_text("<COLLADA/>")
    with pytest.raises(InputError, match=r"part\.dae"):
        drafted(with_mesh("part.dae"))
    trimesh.creation.box([0.04, 0.04, 0.2]).export(tmp_path / "part.stl")
    assert Kinematics.of(drafted(with_mesh("part.dae"))[0]).model.ngeom == 3


@pytest.fixture
def xacro_file(tmp_path):
    package = tmp_path / "maker-main"
    package.mkdir()
    (package / "package.xml").write_text("<package><name>maker</name></package>")
    (package / "limits.yaml").write_text("lower: -0.9")
    trimesh.creation.box([0.04, 0.04, 0.2]).export(package / "part.stl")
    head = (
        '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:arg name="top" default="1.5"/>'
        """<xacro:property name="limits" value="${xacro.load_yaml('$(find maker)/limits.yaml')}"/>"""
    )
    text = with_mesh("package://maker/part.stl").replace('<robot name="arm">', head)
    (package / "arm.xacro").write_text(
        text.replace('"-1.5"', '"${limits.lower}"').replace('upper="1.5"', 'upper="$(arg top)"')
    )
    return package / "arm.xacro"


def test_xacro_is_expanded_once_with_its_arguments(xacro_file, armscout, tmp_path):
    assert_refused(armscout("draft", xacro_file, "tpo:=1", "--out", "my.yaml"), "tpo:=1", "NAME:=VALUE: top")
    assert armscout("draft", xacro_file, "top:=1.2", "--out", "my.yaml")[0] == 0
    profile = load_profile("my.yaml")
    assert profile.joints[0].range == (-0.9, 1.2) and profile.model.file == str(tmp_path / "my.urdf")
    (tmp_path / "my.yaml").write_text((tmp_path / "my.yaml").read_text().replace("my.urdf", str(xacro_file)))
    assert_refused(armscout("train", "--robot", "my.yaml", "--out", "run"), "xacro, which can run code")


def test_what_cannot_be_read_gets_one_message(armscout, tmp_path):
    (tmp_path / "arm.urdf").write_text('<?xml version="1.0" encoding="ANSI"?>' + chain())
    assert_refused(armscout("draft", "arm.urdf", "--out", "a.yaml"), "unknown encoding: ANSI")
    assert_refused(armscout("draft", "python://nope.sub/x.xml", "--out", "a.yaml"), "Python package 'nope'")


def test_a_python_address_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "maker" / "models").mkdir(parents=True)
    (tmp_path / "maker" / "__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    assert locate("python://maker.models/arm.xml", Path()) == tmp_path / "maker" / "models" / "arm.xml"
    assert "maker" not in sys.modules


def test_a_name_stays_text(drafted):
    name = "x\u2028draft: false\x85#"
    text = with_part("l3", "prismatic", INERTIAL).replace("to_part", name).replace('"j2"', f'"{name}2"')
    profile, _ = drafted(text)
    assert profile.draft and profile.model_names[1] == f"{name}2"


def test_a_number_counts_joints_whatever_their_names(drafted):
    profile, warnings = drafted(chain(names=["2", "3", "1"]))
    assert profile.joint_index(profile.reach.locked[0]) == 2 and "'1' is joint 3" in warnings


def test_a_contact_that_the_simulator_ignores_does_not_move_home(drafted):
    block = (
        '<collision><origin xyz="0.06 0 {}"/><geometry><box size="0.04 0.05 0.04"/></geometry></collision>'
    )
    text = (
        chain().replace('"l0"/>', f'"l0">{block.format(0.09)}</link>', 1).replace(SHAPE, block.format(0), 1)
    )
    profile, _ = drafted(text)
    assert (profile.joints[0].home, profile.reach.joint_travel[0]) == (0, 1)


def test_a_full_disk_is_named_and_leaves_nothing_in_the_way(armscout, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "arm.urdf").write_text(chain())
    (tmp_path / "sweep.yaml").write_text(
        "agents: [random]\ntasks: [chain]\nseeds: 1\nmeasure: training_return"
    )
    commands = {
        "my.yaml": ["draft", "arm.urdf", "--out", "my.yaml"],
        "sweep.json": ["sweep", "sweep.yaml", "--out", "out", "--workers", 1],
    }
    for file, command in commands.items():
        with monkeypatch.context() as full:
            full.setattr(os, "fsync", fail)
            status, _, error = armscout(*command)
        assert status == 1 and "No space left" in error and file in error
        gc.collect()  # which frees the folder, as the end of a process does
        assert armscout(*command)[0] == 0


def test_seven_joints_with_no_rotors_get_usable_gains_and_a_bent_elbow(armscout, tmp_path):
    wide = LIMIT.replace("1.5", "3.1")
    axes, lengths = ["0 0 1", "0 1 0"] * 3 + ["0 0 1"], [0.3, 0, 0.35, 0, 0.35, 0, 0.05]
    (tmp_path / "arm.urdf").write_text(chain(axes, lengths, [wide] * 7, link=INERTIAL))
    assert json.loads(armscout("draft", "arm.urdf", "--out", "arm.yaml", "--json")[1])["warnings"] == []
    profile = load_profile("arm.yaml")
    assert profile.safety.braking_bandwidth >= 14 and profile.safety.approach_rate == 3
    assert (
        abs(profile.joints[3].home) > profile.reach.joint_travel[3] / 2
        and min(profile.reach.max_torque) > 0.1
    )


def test_the_trial_says_what_is_wrong(armscout, tmp_path):
    stiff = LIMIT + '<dynamics friction="30"/>'  # beyond its motor
    (tmp_path / "arm.urdf").write_text(chain(limits=[LIMIT, LIMIT, stiff]))
    status, out, _ = armscout("draft", "arm.urdf", "--out", "arm.yaml")
    assert status == 0 and "Warning: at full torque, j3 reaches only" in out and "j1 reaches" not in out


JOINTS = st.tuples(
    st.sampled_from(["1 0 0", "0 1 0", "0 0 1", "0 0.6 0.8"]),
    st.sampled_from([0, 0.02, 0.1, 0.4]),
    st.sampled_from([(-3, 3), (-0.3, 0.2), (0, 2), (-6.3, -1.3), (-1.3, 6)]),
    st.sampled_from([-1, 0.5, 100]),
)


@pytest.mark.release
@settings(max_examples=12, phases=[Phase.generate])
@given(st.lists(JOINTS, min_size=2, max_size=8), st.sampled_from([INERTIAL, INERTIAL + SHAPE, ""]))
def test_any_serial_arm_gives_a_draft_that_holds_still_or_one_refusal(joints, link):
    axes, lengths, ranges, efforts = zip(*joints, strict=True)
    limits = [
        f'<limit lower="{a}" upper="{b}" effort="{e}"/>' for (a, b), e in zip(ranges, efforts, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        model, out = Path(folder, "arm.urdf"), Path(folder, "arm.yaml")
        model.write_text(chain(axes, lengths, limits, link=link))
        try:
            draft(str(model), out, None, None)
        except InputError as error:
            assert "\n" not in str(error) and "cannot be" not in str(error)  # no value of ours is at fault
            return
        task = task_from_arguments(task="reach", robot=str(out), locked="none")
        plant, torque = Plant(task), np.zeros(len(joints))
    for _ in range(50):
        state = plant.state()
        torque = task.law.limit(task.law.hold(task.home, state).effort, state, torque, task.arm.period)
        plant.step(torque)
    assert plant.state().position == pytest.approx(task.home, abs=0.002)


def test_scout_does_not_take_a_first_link_that_lies_flush_on_the_base_for_a_collision(tmp_path):
    plate = '<collision><origin xyz="0 0 {}"/><geometry><box size="0.1 0.1 0.04"/></geometry></collision>'
    text = (
        chain()
        .replace('"l0"/>', f'"l0">{plate.format(0.07999)}</link>', 1)
        .replace(SHAPE, plate.format(0.02), 1)
    )
    (tmp_path / "arm.urdf").write_text(text)
    draft(str(tmp_path / "arm.urdf"), tmp_path / "arm.yaml", None, None)
    task = task_from_arguments(task="recover", robot=str(tmp_path / "arm.yaml"))
    layout, executor = ErrorLayout(task.links), Executor(task, task.nominal_model())
    near_home = NearHome(executor)
    for errors in np.random.default_rng(0).normal(0, 0.001, (5, layout.size)):  # as any practice finds
        executor.model = replace(executor.model, chain=Geometry(layout, errors).chain)
        assert near_home.holds(task.home)
