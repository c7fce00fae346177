import shutil
from pathlib import Path

import pytest


def work_in_a_copy(name, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / name, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    work_in_a_copy("v1", tmp_path, monkeypatch)


@pytest.fixture
def version_2(tmp_path, monkeypatch):
    work_in_a_copy("v2", tmp_path, monkeypatch)
