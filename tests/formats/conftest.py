import shutil
from pathlib import Path

import pytest


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    """Works in a copy of the files of version 1."""
    shutil.copytree(Path(__file__).parent / "v1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
