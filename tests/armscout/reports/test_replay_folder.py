"""What `replay --out` writes, and what it leaves alone."""

import errno
import os
from dataclasses import replace
from itertools import count

import pytest

from armscout.reports.pages import page
from armscout.reports.saving import replace_report
from armscout_core.errors import InputError
from rigs.bags import EPOCH, Event, swinging, write
from tests.helpers import assert_refused

FITTED = {"fitted_dynamics.yaml": "joints: {}", "found_faults.yaml": "[]"}


@pytest.fixture(autouse=True)
def _without_the_plotting_library(monkeypatch):
    monkeypatch.setattr(page, "get_plotlyjs", str)


@pytest.fixture
def bag(tmp_path):
    return write(tmp_path / "bag", swinging(20))


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def held_by(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["events.csv", "episodes.csv", "report.html"])
def test_a_users_file_is_not_replaced(armscout, bag, out, name):
    (out / name).write_text("mine")
    assert_refused(armscout("replay", bag, "--out", out), name, "another folder")
    assert held_by(out) == {name: b"mine"}


@pytest.mark.slow
def test_only_an_earlier_reports_unchanged_files_go(replay, bag, out):
    replace_report(out, FITTED | {"events.csv": "earlier"}, [])
    (out / "found_faults.yaml").write_text("edited")
    with pytest.raises(InputError, match=r"found_faults\.yaml"):
        replace_report(out, FITTED, [])
    replay(bag, "--out", out)  # which has no torques to fit
    held = held_by(out)
    assert held["found_faults.yaml"] == b"edited" and "fitted_dynamics.yaml" not in held
    assert held["events.csv"].startswith(b"time_s")


@pytest.mark.slow
@pytest.mark.parametrize("has_report", [False, True])
def test_a_full_disk_leaves_things_as_they_were(armscout, bag, out, monkeypatch, has_report):
    if has_report:
        replace_report(out, FITTED | {"events.csv": "earlier"}, [])
    before, calls = held_by(out), count()

    def fsync(_):
        if next(calls) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    status, printed, error = armscout("replay", bag, "--out", out if has_report else out / "new" / "one")
    assert (status, printed, error.count("\n")) == (1, "", 1) and "No space left" in error
    assert held_by(out) == before


@pytest.mark.slow
def test_a_report_holds_no_local_path(replay, tmp_path, out):
    (folder := tmp_path / "private things").mkdir()
    texts = [
        f"recording to {folder}/a",
        "cannot read '/home/o'private/arm.urdf'",
        "see ~/private/x or ../private/y",
    ]
    events = [Event("/sim/events", EPOCH, "note", text, problem=True) for text in texts]
    events.append(Event("/sim/events", EPOCH, "note", "3 rad/s on /sim/driver/commands", problem=True))
    states = [replace(state, topic="/sim/joint_states") for state in swinging(20)]
    today, _ = (write(folder / name, [*states, *events]) for name in ("today", "before"))
    result = replay(today, "--baseline", "private things/before", "--out", out)
    held = held_by(out)
    assert result["bag"] == str(today) and b"<title>armscout replay of today: " in held["report.html"]
    for content in held.values():
        assert b"private" not in content and tmp_path.name.encode() not in content
    assert b"since before" in held["report.html"] and b"3 rad/s on /sim/driver/commands" in held["events.csv"]
