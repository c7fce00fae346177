"""No command touches a file that it did not write, and none leaves half of one."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from armscout_core.config.files import LEDGER, write_atomically
from tests.armscout.drafting.test_models import chain
from tests.helpers import assert_refused

MINE = b"mine\n"
TRAIN = "train", "--task", "chain", "--episodes", 2, "--features", 10
SWEEP = "agents: [random]\ntasks: [chain]\nseeds: 1\nmeasure: training_return\ncurve: return\n"
SWEEPS_REPORT = "report.md", "summary.csv", "measure.png", "curves.png"


def everything(folder):
    files = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in files}


def put(kind, path):
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    if kind == "link":
        Path("target").write_bytes(MINE)
    if kind in ("link", "dangling"):
        path.symlink_to(Path("target").absolute())
    else:
        path.write_bytes(MINE * (kind == "file"))


@pytest.fixture
def swept(armscout, tmp_path):
    (tmp_path / "sweep.yaml").write_text(SWEEP)
    assert armscout("sweep", "sweep.yaml", "--out", "out", "--workers", 1)[0] == 0
    return Path("out")


def test_a_file_named_like_a_partial_one_is_kept(tmp_path):
    put("file", tmp_path / "a.partial")
    write_atomically(tmp_path / "a", b"new")
    assert everything(tmp_path) == {tmp_path / "a.partial": MINE, tmp_path / "a": b"new"}


@pytest.mark.parametrize("kind", ["file", "empty", "link", "dangling"])
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("my.yaml", ["draft", "arm.xacro", "--out", "my.yaml"]),
        ("my.urdf", ["draft", "arm.xacro", "--out", "my.yaml"]),
        ("a.gif", ["view", "jaco-reach", "--video", "a.gif"]),
        ("a.xml", ["export", "jaco-reach", "--out", "a.xml"]),
        ("out/config.yaml", ["demo", "--out", "out"]),
    ],
)
def test_a_name_that_is_taken_is_refused(kind, name, command, armscout, tmp_path):
    (tmp_path / "arm.xacro").write_text(chain())
    put(kind, name)
    before = everything(".")
    assert_refused(armscout(*command), Path(name).name)
    assert everything(".") == before


def test_a_profile_does_not_replace_its_own_model(armscout, tmp_path):
    (tmp_path / "arm.xacro").write_text(chain())
    assert_refused(armscout("draft", "arm.xacro", "--out", "my.urdf"), "choose another --out")


@pytest.mark.parametrize("kind", ["file", "link"])
@pytest.mark.parametrize("name", ["config.yaml", "metrics.jsonl", ".lock"])
def test_resuming_a_copied_checkpoint_spares_what_lies_beside_it(kind, name, armscout, trained):
    put(kind, f"out/{name}")
    shutil.copy(trained / "checkpoint.safetensors", "out")
    before = everything(".")
    assert_refused(armscout("train", "--resume", "--out", "out"), name)
    assert everything(".") == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["file", pytest.param("link", marks=pytest.mark.release)])
def test_a_runs_pictures_go_beside_a_users_own(kind, armscout):
    put(kind, "out/report.png")
    put(kind, "out/report.html")
    assert armscout(*TRAIN, "--out", "out")[0] == 0
    Path("out/learning.png").unlink()
    put(kind, "out/learning.png")
    for episodes in (3, 4):  # the second time, it replaces its own
        status, out, error = armscout("train", "--resume", "--episodes", episodes, "--out", "out", "--json")
        assert (status, json.loads(out)["plot"]) == (0, "out/learning-2.png") and "is kept" in error
        reported = json.loads(armscout("report", "out", "--json")[1])
        assert (reported["report"], reported["plot"]) == ("out/report-2.html", "out/report-2.png")
    assert {Path("out", name).read_bytes() for name in ("learning.png", "report.png", "report.html")} == {
        MINE
    }


@pytest.mark.slow
def test_a_sweeps_report_spares_a_users_files_and_a_users_edits(armscout, swept):
    for name in SWEEPS_REPORT[1:]:
        put("file", swept / name)
    assert armscout("report", swept)[0] == 0
    page = (swept / "report.md").read_text() + "My notes"
    assert "(measure-2.png)" in page and (swept / "summary-2.csv").exists()
    (swept / "report.md").write_text(page)
    assert "Report: out/report-2.md" in armscout("report", swept)[1]
    assert (swept / "report.md").read_text() == page
    assert {(swept / name).read_bytes() for name in SWEEPS_REPORT[1:]} == {MINE}


@pytest.mark.slow
def test_a_report_on_a_full_disk_is_one_message_and_no_file(armscout, swept, monkeypatch):
    [run] = (path.parent for path in swept.rglob("run.json"))
    before = everything(".")
    for folder, room in (swept, 0), (swept, 3), (run, 0), (run, 1):

        def fill(_, left=iter(range(room))):  # noqa: B008 (one count for each case)
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fill)
        status, out, error = armscout("report", folder, "--json")
        assert (status, out, error.count("armscout: error")) == (1, "", 1) and "No space left" in error
        assert everything(".") == before


@pytest.mark.slow
def test_a_report_holds_no_local_path(armscout, tmp_path):
    shutil.copy(Path(__file__).parents[3] / "config/robots/jaco.yaml", tmp_path / "mine.yaml")
    size = f"sizes: {{default: {{seeds: 1, settings: {{episodes: 1, robot: {tmp_path}/mine.yaml}}}}}}"
    (tmp_path / "s.yaml").write_text(
        f"agents: [random]\ntasks: [jaco-reach]\nmeasure: training_return\n{size}"
    )
    assert armscout("sweep", tmp_path / "s.yaml", "--out", tmp_path / "out", "--workers", 1)[0] == 0
    [run] = (path.parent for path in tmp_path.rglob("run.json"))
    before = everything(tmp_path)
    assert armscout("report", tmp_path / "out")[0] == armscout("report", run)[0] == 0
    written = {path.name: content for path, content in everything(tmp_path).items() if path not in before}
    assert b"robot mine.yaml" in written["report.md"] and {"report.html", LEDGER} <= set(written)
    assert not any(str(tmp_path).encode() in content for content in written.values())
