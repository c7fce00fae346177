import shutil

import pytest

from armscout.drafting.command import draft
from tests.helpers import ROOT

DESK_ARM = ROOT / "docs" / "examples" / "desk_arm"


@pytest.fixture
def urdf(tmp_path):
    return shutil.copytree(DESK_ARM, tmp_path / "desk_arm") / "urdf" / "desk_arm.urdf"


@pytest.fixture
def profile(urdf, tmp_path):
    draft(str(urdf), tmp_path / "desk.yaml", None, None)
    return tmp_path / "desk.yaml"
