import mujoco
import numpy as np
import pytest

from armscout.live.meshes import body_meshes


def meshes_of(geoms):
    return body_meshes(mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{geoms}</worldbody></mujoco>"))


@pytest.mark.parametrize(
    ("kind", "size", "volume", "extent"),
    [
        ("box", "1 2 3", 48, [1, 2, 3]),
        ("cylinder", "1 2", 4 * np.pi, [1, 1, 2]),
        ("capsule", "1 2", 16 / 3 * np.pi, [1, 1, 3]),
        ("sphere", "1", 4 / 3 * np.pi, [1, 1, 1]),
        ("ellipsoid", "1 2 3", 8 * np.pi, [1, 2, 3]),
    ],
)
def test_primitives_are_placed_and_face_outwards(kind, size, volume, extent):
    geom = f'<geom type="{kind}" size="{size}" euler="90 0 0" pos="{{}} 0 0"/>'
    [mesh] = meshes_of(geom.format(0) + geom.format(10))
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(2 * volume, rel=0.04)
    assert mesh.vertices.max(axis=0) == pytest.approx([10 + extent[0], extent[2], extent[1]])


def test_planes_and_collision_shapes_are_left_out():
    assert meshes_of('<geom type="plane" size="1 1 1"/><geom size="1" group="3"/>') == []
