import shutil

import pytest

from armscout.drafting.command import draft
from tests.helpers import ROOT

DESK_ARM = ROOT / "docs" / "examples" / "desk_arm"


@pytest.fixture
def urdf(tmp_path):
    return shutil.copytree(DESK_ARM, tmp_path / "desk_arm") / "urdf" / "desk_arm.urdf"


@pytest.fixture(scope="session")
def drafted_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drafted")
    package = shutil.copytree(DESK_ARM, folder / "desk_arm")
    draft(str(package / "urdf" / "desk_arm.urdf"), folder / "desk.yaml", None, None)
    return folder / "desk.yaml"


@pytest.fixture
def profile(drafted_once, urdf, tmp_path):
    """A draft names its model by a relative path, so this copy is one of `urdf`."""
    return shutil.copy(drafted_once, tmp_path / "desk.yaml")
