import shutil
from pathlib import Path

import pytest

from armscout.drafting.command import draft

DESK_ARM = Path(__file__).parents[2] / "docs" / "examples" / "desk_arm"


@pytest.fixture
def urdf(tmp_path):
    return shutil.copytree(DESK_ARM, tmp_path / "desk_arm") / "urdf" / "desk_arm.urdf"


@pytest.fixture
def profile(urdf, tmp_path):
    draft(str(urdf), tmp_path / "desk.yaml", None, None)
    return tmp_path / "desk.yaml"
