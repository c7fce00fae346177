"""The generator of the pages of results."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks import table
from benchmarks.pages import values
from benchmarks.pages.sources import command_of
from benchmarks.pages.writer import COMMITS, HEADLINE, PAGES, README, PageError, Writer
from docs.blocks import BLOCK
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

GUARD = next(page for page in PAGES if page.name == "guard.md")


@pytest.fixture(scope="module")
def writer():
    return Writer()


@pytest.fixture
def written_with(monkeypatch):
    """The page, after `changes` to the rows of one table that have the values in `where`."""

    def written_with(name, where, changes, page=HEADLINE):
        stored_rows = table.stored_rows

        def changed_rows(own):
            rows = stored_rows(own)
            return [row | changes if own == name and where.items() <= row.items() else row for row in rows]

        monkeypatch.setattr(table, "stored_rows", changed_rows)
        writer = Writer()
        writer.commit_times["1234567-dirty"] = "2099-01-02T03:04:05+00:00"
        return writer.text(page)

    return written_with


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_page_is_up_to_date(writer, page):
    assert (ROOT / page).read_text(encoding="utf-8") == writer.text(page), "run make docs"
    assert writer.commit_times == table.stored_figures(COMMITS.stem), "run make docs"


def test_the_readme_has_its_tables():
    assert BLOCK.findall((ROOT / README).read_text(encoding="utf-8")) == ["real-arms", "results"]


@pytest.mark.parametrize(
    ("name", "where", "changes", "verdict"),
    [
        ("liberty-ablation", {"method": "without shaping"}, {"success": "0.5"}, "shaping adds nothing"),
        ("recover-baselines", {"case": "three faults"}, {"success": "0"}, "always sees the hand"),
        (
            "faults",
            {"case": "states stop"},
            {"as_documented": "0", "reason": "fell; passing; "},
            "Every injected",
        ),
    ],
)
def test_a_verdict_that_the_rows_do_not_bear_out_stops_the_page(written_with, name, where, changes, verdict):
    with pytest.raises(PageError, match=rf"results\.md\.j2:\d+: the rows do not bear out: .*{verdict}"):
        written_with(name, where, changes)


def test_a_missing_condition_stops_the_page(written_with):
    with pytest.raises(PageError, match=r"\.j2:\d+: work has no row with the case 'poses'"):
        written_with("work", {"case": "poses"}, {"case": "renamed"})


def test_rows_of_several_commits_are_shown_as_mixed(written_with):
    def source_line(where):
        page = written_with("seizure", where, {"commit": "1234567-dirty", "processor": "Another"}, GUARD)
        return next(line for line in page.splitlines() if "benchmarks.hardware seizure`" in line)

    mixed = source_line({"case": "joint 1", "method": "emuq", "seed": "0"})
    assert (
        "**Mixed commits:**" in mixed
        and "1234567-dirty of 2099-01-02 (1 row)" in mixed
        and "Another" in mixed
    )
    assert source_line({}).endswith("`. Commit 1234567-dirty of 2099-01-02. On Another.</sub>")


@pytest.mark.parametrize(
    ("success", "refused", "verdict"), [("1", "0", "Met"), ("0", "1", "**Missed**"), ("0", "0", "**Missed**")]
)
def test_the_circle_is_met_only_if_each_arm_follows(written_with, success, refused, verdict):
    page = written_with("work-circle", {}, {"success": success, "refused": refused})
    assert next(line for line in page.splitlines() if "as it circles" in line).endswith(f"| {verdict} |")


def test_a_sweep_that_was_replaced_by_hand_is_not_given_the_old_commit(monkeypatch):
    monkeypatch.setattr(table, "sweep_checksum", lambda _: 0)
    with pytest.raises(PageError, match="have no commit"):
        Writer().text(HEADLINE)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([99.0, 100.0]), "99.5 ± 0.5"),
        (np.array([100.0, 100.0]), "100"),
        (99.96, "100.0"),
        (2.25, "2.3"),
        (-0.01, "0.0"),
        ([-1234.0, "Never"], "\N{MINUS SIGN}1,234 | Never"),
    ],
)
def test_values_are_printed_plainly(value, text):
    assert values.printed(value) == text


def test_each_stored_table_has_a_command_that_names_it():
    names = {path.stem for path in table.RESULTS.glob("*.*") if path.suffix in (".csv", ".json")}
    for name in names - {"commits", "sweeps"}:
        source = (ROOT / "benchmarks" / f"{command_of(name)[0]}.py").read_text(encoding="utf-8")
        assert f'"{name.removeprefix("real-dynamics-")}"' in source


def test_the_generator_imports_no_simulator_and_no_torch():
    code = "import sys, benchmarks.pages.__main__; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "jinja2" in imported and not {"mujoco", "gymnasium", "torch"} & set(imported)
