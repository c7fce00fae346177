"""The stored results, and the floors and the page that are drawn from them."""

import re
from collections import defaultdict

import numpy as np
import pytest

from armscout.experiments.folder import SweepFolder
from benchmarks.damaged import PUSHERS
from benchmarks.liberty import ABLATIONS, LOCKS
from benchmarks.makers import ARMS
from benchmarks.table import RESULTS, stored_figures, stored_rows
from tests.benchmarks.floors import RISK, floor_of, published_rates
from tests.helpers import ROOT

FETCH = ["fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"]


def cell_of(table, case, method):
    percents = 100 * np.array(published_rates(table, case, method))
    mean, spread = percents.mean(), percents.std()
    return f"{mean:.1f} ± {spread:.1f}" if spread else f"{mean:g}"


def test_every_stored_result_names_its_commit():
    results = [row for path in RESULTS.glob("*.csv") for row in stored_rows(path.stem)]
    results += [stored_figures(path.stem) for path in RESULTS.glob("*.json") if path.stem != "commands"]
    results += stored_figures("commands").values()
    assert results and all(re.fullmatch(r"[0-9a-f]{7,}(-dirty)?", each["commit"]) for each in results)


def test_a_floor_passes_the_published_policy_and_fails_a_much_worse_one():
    rng, floor = np.random.default_rng(0), floor_of(0.91, 200, 50)
    published, worse = (rng.binomial(50, rate, 10_000) / 50 for rate in (0.91, 0.6))
    assert np.mean(published < floor) < RISK and np.mean(worse < floor) > 0.95


@pytest.mark.parametrize(
    ("table", "method"),
    [("liberty", "liberty"), ("shipped", "liberty"), ("ppo", "ppo"), ("scripted", "scripted")],
)
def test_the_results_page_gives_the_stored_fetch_scores(table, method):
    own_tables = {("liberty", "fetch-pick-and-place"): "pick-and-place"}
    cells = [cell_of(own_tables.get((table, task), table), task, method) for task in FETCH]
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("table", "cases", "methods"),
    [
        ("recover", ["three faults, backlash"], ["scout"]),
        ("recover", ["three faults, camera off"], ["scout"]),
        ("recover-baselines", ["45 degrees, tracker"], ["jacobian-integral", "jacobian-integral, tracker"]),
        ("recover-arms", ["desk"], ["scout", "jacobian-integral"]),
        ("work", ["points", "poses"], ["scout"]),
        ("recover-time", ["30 s", "60 s"], ["random"]),
    ],
)
def test_the_recovery_page_gives_the_stored_scores(table, cases, methods):
    cells = [cell_of(table, case, method) for case in cases for method in methods]
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/recovery.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "method", ["efforts and applied torques", "efforts from sensors", "efforts from currents"]
)
def test_the_results_page_gives_the_stored_counts_of_faults_in_bags(method):
    rows = [row for row in stored_rows("bag-faults") if row["method"] == method]
    counts = [sum(int(row[column]) for row in rows) for column in ("named", "named_or_listed")]
    counts.append(sum(int(row["faults_claimed"]) > int(row["named_or_listed"]) for row in rows))
    assert f"| {' | '.join(map(str, counts))} |" in (ROOT / "docs/results.md").read_text(encoding="utf-8")


def test_the_results_page_gives_the_stored_scores_of_the_jaco_and_the_damaged_fetch():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    rows = [[cell_of("jaco-locks", case, "liberty") for case in LOCKS]]
    rows += [[cell_of("jaco-push", "jaco-push", method) for method in ("liberty", "scripted")]]
    rows += [[cell_of("push-faults", "jaco-push", method)] for method in PUSHERS]
    assert all(f"| {' | '.join(cells)} |" in page for cells in rows)
    for row in stored_rows("fetch-damage"):
        assert f"| {100 * float(row['success']):g} ({100 * float(row['baseline']):g}) |" in page


@pytest.mark.parametrize("method", ["liberty", *ABLATIONS])
def test_the_results_page_gives_the_stored_ablation_on_push(method):
    table = "liberty" if method == "liberty" else "liberty-ablation"
    rows = [row for row in stored_rows(table) if (row["case"], row["method"]) == ("fetch-push", method)]
    thousands = [int(row["steps_to_half"]) / 1000 for row in rows if row["steps_to_half"]]
    steps = f"{np.mean(thousands):.0f} ± {np.std(thousands):.0f}" if thousands else "Never"
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert f"| {cell_of(table, 'fetch-push', method)} | {steps} |" in page


def test_the_results_page_gives_the_stored_worst_differences_through_ros():
    points = defaultdict(list)
    for row in stored_rows("liberty-ros"):
        points[row["case"]].append(100 * (float(row["success"]) - float(row["without_ros"])))
    worst = [min(points[task]) for task in [*FETCH, "jaco-reach"]]
    cells = [f"{difference:+.1f}" if difference else "0" for difference in worst]
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8").replace("\N{MINUS SIGN}", "-")
    assert f"| {' | '.join(cells)} |" in page


def test_the_results_page_gives_the_stored_scores_of_the_makers_arms():
    lines = (ROOT / "docs/results.md").read_text(encoding="utf-8").splitlines()
    for arm in ARMS:
        [cells] = (line.split(" | ") for line in lines if line.startswith(f"| {arm} |"))
        assert (cells[1], cells[5]) == (cell_of("arms", arm, "emuq"), cell_of("arms-scout", arm, "scout"))


@pytest.mark.parametrize(
    "experiment", sorted(plan.parent.name for plan in RESULTS.glob("liberty/*/sweep.json"))
)
def test_the_papers_page_gives_the_stored_results(experiment):
    page = (ROOT / "docs/papers.md").read_text(encoding="utf-8").replace("\N{MINUS SIGN}", "-")
    section, results = page.split(f"### `liberty/{experiment}`")[1].split("###")[0], defaultdict(list)
    folder = SweepFolder(RESULTS / "liberty" / experiment)
    measure = folder.plan().experiment.measure
    scale = 100 if measure == "success_rate" else 1
    for outcome in folder.outcomes():
        results[outcome.cell].append(scale * getattr(outcome, measure))
    assert results
    for cell, values in results.items():
        figures = [np.mean(values), np.std(values)] if len(values) > 1 else values
        forms = (" ± ".join(f"{figure:,.{digits}f}" for figure in figures) for digits in (0, 1))
        assert any(f"| {form} |" in section for form in forms), cell
