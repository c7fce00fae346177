import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.helpers import ROOT
from tests.install.checkout import copy_checkout


@pytest.mark.release
def test_an_installed_wheel_has_all_that_it_needs_outside_the_checkout(tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    copy_checkout(source)
    options = (
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--no-compile",
        "--ignore-installed",
    )
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--prefix", prefix, source], check=True)
    library = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
    shutil.rmtree(source)
    script = """if True:
        import json, armscout, armscout.drafting.command as drafting, armscout_core.config.files as files
        model = "python://gymnasium/envs/mujoco/assets/reacher.xml"
        drafting.draft(model, files.Path("arm.yaml"), None, None)
        armscout.train(robot="arm.yaml", episodes=1)
        print(json.dumps([armscout.__file__, str(files.shipped())]))"""
    environment = os.environ | {"PYTHONPATH": str(library)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE
    )
    module, share = map(Path, json.loads(done.stdout))
    assert module.is_relative_to(prefix) and share.is_relative_to(prefix)
    for folder, installed in [
        ("armscout", library),
        *((name, share) for name in ("config", "launch", "policies")),
    ]:
        files = (file for file in (ROOT / folder).rglob("*.*") if file.suffix != ".pyc")
        assert [file for file in files if not (installed / file.relative_to(ROOT)).exists()] == []
