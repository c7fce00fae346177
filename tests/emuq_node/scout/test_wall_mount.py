"""A payload weighs along gravity, and not along the base's z."""

import json

import numpy as np
import pytest

from armscout.drafting.command import draft
from tests.armscout.drafting.test_structure import mounted


@pytest.mark.slow
def test_a_payload_is_found_on_a_wall(armscout, tmp_path):
    (tmp_path / "arm.urdf").write_text(mounted((0, np.pi / 2, 0)))
    draft(str(tmp_path / "arm.urdf"), tmp_path / "arm.yaml", None, None)
    flags = "--robot", "arm.yaml", "--sensing", "tracker", "--practice-seconds", 30, "--out", "run", "--json"
    trained = armscout("train", "--task", "recover", "--faults", "[{kind: payload, size: 0.3}]", *flags)
    [found] = json.loads(trained[1])["diagnosis"]
    assert (found["kind"], found["size"]) == ("payload", pytest.approx(0.3, rel=0.15))
