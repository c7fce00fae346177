"""An exported model, loaded by MuJoCo alone, has its hand where the faulty arm's truly is."""

import json

import mujoco
import numpy as np
import pytest

import armscout as api
from armscout.drafting.command import draft
from benchmarks.arms import MODELS
from tests.helpers import assert_refused

pytestmark = pytest.mark.slow
FAULTS = "[{kind: encoder_offset, joint: 2, size: 0.15}, {kind: bent_link, joint: 3, size: 0.1}]"
FRAMED = """<mujoco><compiler angle="degree"/><default><geom type="capsule" size="0.02"/>
<joint damping="0.5" armature="0.05" range="-100 100"/></default><worldbody>
<frame pos="0 0 0.1" euler="0 0 30"><body name="a">
<joint name="j1" axis="0 0 1"/><geom fromto="0 0 0 0 0 0.2"/>
<frame pos="0 0 0.1" euler="0 10 0"><frame pos="0 0 0.1" euler="0 20 0"><body name="b">
<joint name="j2" axis="0 1 0"/><geom fromto="0 0 0.05 0 0 0.3"/>
<body name="c" pos="0 0 0.3" euler="0 60 0"><joint name="j3" axis="0 1 0"/><geom fromto="0 0 0.05 0 0 0.25"/>
<body name="d" pos="0 0 0.25" euler="0 20 0"><joint name="j4" axis="0 1 0"/><geom fromto="0 0 0.05 0 0 0.1"/>
<frame pos="0 0 0.1" euler="40 0 0"><site name="hand" pos="0 0.01 0"/></frame>
</body></body></body></frame></frame></body></frame></worldbody></mujoco>"""


def practised(arm, folder):
    settings = {"task": "jaco-recover"}
    if arm != "jaco":
        (folder / "framed.xml").write_text(FRAMED)
        draft(MODELS.get(arm, str(folder / "framed.xml")), folder / "arm.yaml", None, None)
        settings = {"task": "recover", "robot": folder / "arm.yaml"}
    seconds = 90 if arm == "framed" else 30  # its three parallel joints look alike for longer
    # On a rough arm, the camera's own errors would hide a few mm that the file got wrong.
    return api.train(
        **settings,
        rough=False,
        faults=FAULTS,
        sensing="tracker",
        practice_seconds=seconds,
        out=folder / "run",
    )


def hand_of(path, name, pose):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.fusestatic = False
    if path.suffix == ".urdf":  # MuJoCo does not know package:// names
        for element in [*spec.geoms, *spec.meshes]:
            spec.delete(element)
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.01
    data = mujoco.MjData(model := spec.compile())
    for joint, angle in pose.items():
        data.joint(joint).qpos = angle
    mujoco.mj_kinematics(model, data)
    return data.body(name).xpos if path.suffix == ".urdf" else data.site(name).xpos


@pytest.mark.release
@pytest.mark.parametrize(
    ("arm", "file"),
    [("jaco", "a.xml"), pytest.param("framed", "a.xml", marks=pytest.mark.release), ("desk", "a.urdf")],
)
def test_its_hand_is_the_true_one(arm, file, armscout, tmp_path):
    env = practised(arm, tmp_path).make_env().unwrapped
    (tmp_path / "elsewhere").mkdir()
    path = tmp_path / "elsewhere" / file
    status, out, error = armscout("export", "run", "--out", path, "--json")
    assert status == 0, error
    task, rng = env.task, np.random.default_rng(0)
    for angles in (task.draw_configuration(rng) for _ in range(3)):
        true = env.plant.hand_at(angles)
        pose = dict(zip(task.arm.profile.model_names, angles, strict=True))
        if arm == "desk":  # MuJoCo does not apply a mimic by itself
            pose["wrist"] = 0.3 - pose["elbow"]
        exported = hand_of(path, json.loads(out)["hand"], pose)
        assert (
            np.linalg.norm(exported - true) < 0.005 < np.linalg.norm(task.arm.kinematics.hand(angles) - true)
        )

    assert_refused(armscout("export", "run", "--out", path), "must be a new file")
    assert_refused(
        armscout("export", "run", "--out", "b.xml" if arm == "desk" else "b.urdf"), "name the file"
    )


def test_only_a_run_of_scout_has_a_model(armscout, trained):
    assert_refused(armscout("export", trained, "--out", "a.xml"), "only scout")
