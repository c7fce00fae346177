"""The stored results, their floors, and the pages' figures as plain NumPy works them out."""

import re
from collections import defaultdict

import numpy as np
import pytest

from armscout.experiments.folder import SweepFolder
from benchmarks.makers import ARMS
from benchmarks.table import RESULTS, stored_figures, stored_rows
from rigs.hostile import MARGINS
from tests.benchmarks.floors import RISK, floor_of, published_rates
from tests.helpers import ROOT

FETCH = ["fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"]
JACOBIANS = ["jacobian-integral", "jacobian-integral, tracker"]


def page_of(name):
    path = ROOT / "docs/results.md" if name == "results" else RESULTS / f"{name}.md"
    return path.read_text(encoding="utf-8").replace("\N{MINUS SIGN}", "-")


def names_in(table, column):
    return sorted({row[column] for row in stored_rows(table)})


def rounded(value, digits):
    """Halves go away from zero, and zero has no sign."""
    return f"{round(value * (1 + 1e-9), digits) + 0.0:,.{digits}f}"


def cell_of(table, case, method):
    percents = 100 * np.array(published_rates(table, case, method))
    mean, spread = percents.mean(), percents.std()
    return f"{rounded(mean, 1)} ± {rounded(spread, 1)}" if np.ptp(percents) else f"{mean:g}"


def test_every_stored_result_names_its_commit():
    results = [row for path in RESULTS.glob("*.csv") for row in stored_rows(path.stem)]
    grouped = "commands", "commits", "sweeps"
    results += [stored_figures(path.stem) for path in RESULTS.glob("*.json") if path.stem not in grouped]
    results += stored_figures("commands").values()
    sweeps = [plan.parent.relative_to(RESULTS).as_posix() for plan in RESULTS.glob("*/*/sweep.json")]
    results += [origin for name in sweeps for origin in stored_figures("sweeps")[name]["origins"]]
    assert results and all(re.fullmatch(r"[0-9a-f]{7,}(-dirty)?", each["commit"]) for each in results)


@pytest.mark.parametrize("limit", MARGINS)
def test_the_stored_hostile_torques_stay_within_the_documented_margin(limit):
    assert max(float(row[limit]) for row in stored_rows("hostile")) <= MARGINS[limit]


def test_a_floor_passes_the_published_policy_and_fails_a_much_worse_one():
    rng, floor = np.random.default_rng(0), floor_of(0.91, 200, 50)
    published, worse = (rng.binomial(50, rate, 10_000) / 50 for rate in (0.91, 0.6))
    assert np.mean(published < floor) < RISK and np.mean(worse < floor) > 0.95


@pytest.mark.parametrize(
    ("table", "method"),
    [("liberty", "liberty"), ("shipped", "liberty"), ("ppo", "ppo"), ("scripted", "scripted")],
)
def test_the_results_page_gives_the_stored_fetch_scores(table, method):
    own_tables = {("liberty", task): "replay" for task in FETCH[1:3]}
    cells = [cell_of(own_tables.get((table, task), table), task, method) for task in FETCH]
    assert f"| {' | '.join(cells)} |" in page_of("liberty" if table == "shipped" else "results")


@pytest.mark.parametrize(
    ("page", "table", "cases", "methods"),
    [
        ("results", "recover", ["three faults"], ["scout"]),
        ("results", "work", ["points", "poses"], ["scout"]),
        ("recovery", "recover-harder", ["three faults, backlash"], ["scout"]),
        ("recovery", "recover-harder", ["three faults, camera off"], ["scout"]),
        ("recovery", "recover-baselines", ["encoder_offset"], JACOBIANS),
        ("arms", "recover-arms", ["desk"], ["scout"]),
        ("arms", "recover-arms", ["desk"], JACOBIANS[:1]),
    ],
)
def test_the_pages_give_the_stored_scores_of_recovery(page, table, cases, methods):
    cells = [cell_of(table, case, method) for case in cases for method in methods]
    assert f"| {' | '.join(cells)} |" in page_of(page)


@pytest.mark.parametrize(
    "method", ["efforts and applied torques", "efforts from sensors", "efforts from currents"]
)
def test_the_results_page_gives_the_stored_counts_of_faults_in_bags(method):
    rows = [row for row in stored_rows("bag-faults") if row["method"] == method]
    counts = [sum(int(row[column]) for row in rows) for column in ("named", "named_or_listed")]
    counts.append(sum(int(row["faults_claimed"]) > int(row["named_or_listed"]) for row in rows))
    assert f"| {' | '.join(map(str, counts))} |" in page_of("results")


def test_the_pages_give_the_stored_scores_of_the_jaco_and_the_damaged_fetch():
    page, locks = page_of("results") + page_of("liberty"), ["none", *"123456", "3,4,5,6"]
    rows = [[cell_of("jaco-locks", f"jaco-reach --locked {joints}", "liberty") for joints in locks]]
    rows += [[cell_of("jaco-push", "jaco-push", method) for method in ("liberty", "scripted")]]
    rows += [[cell_of("push-faults", "jaco-push", method)] for method in names_in("push-faults", "method")]
    assert all(f"| {' | '.join(cells)} |" in page for cells in rows)
    for row in stored_rows("fetch-damage"):
        assert f"| {100 * float(row['success']):g} ({100 * float(row['baseline']):g}) |" in page


@pytest.mark.parametrize("method", ["liberty-ppo", *names_in("liberty-ablation", "method")])
def test_the_page_gives_the_stored_ablation_on_push(method):
    table = method if method == "liberty-ppo" else "liberty-ablation"
    rows = [row for row in stored_rows(table) if (row["case"], row["method"]) == ("fetch-push", method)]
    thousands = [int(row["steps_to_half"]) / 1000 for row in rows if row["steps_to_half"]]
    steps = f"{rounded(np.mean(thousands), 0)} ± {rounded(np.std(thousands), 0)}" if thousands else "Never"
    assert f"| {cell_of(table, 'fetch-push', method)} | {steps} |" in page_of("liberty")


def test_the_page_gives_the_stored_worst_differences_through_ros():
    points = defaultdict(list)
    for row in stored_rows("liberty-ros"):
        points[row["case"]].append(100 * (float(row["success"]) - float(row["without_ros"])))
    worst = [min(points[task]) for task in [*FETCH, "jaco-reach"]]
    assert f"| {' | '.join(f'{difference:g}' for difference in worst)} |" in page_of("liberty")


def test_the_page_gives_the_stored_scores_of_the_makers_arms():
    for arm in ARMS:
        cells = [
            line.split(" | ")[1] for line in page_of("arms").splitlines() if line.startswith(f"| {arm} |")
        ]
        assert cells == [cell_of("arms", arm, "emuq"), cell_of("arms-scout", arm, "scout")]


@pytest.mark.parametrize(
    "experiment", sorted(plan.parent.name for plan in RESULTS.glob("liberty/*/sweep.json"))
)
def test_the_papers_page_gives_the_stored_results(experiment):
    section = page_of("liberty-paper").split(f"## `liberty/{experiment}`")[1].split("##")[0]
    results = defaultdict(list)
    folder = SweepFolder(RESULTS / "liberty" / experiment)
    measure = folder.plan().experiment.measure
    scale = 100 if measure == "success_rate" else 1
    for outcome in folder.outcomes():
        results[outcome.cell].append(scale * getattr(outcome, measure))
    assert results
    for cell, values in results.items():
        figures = [np.mean(values), np.std(values)] if len(values) > 1 else values
        forms = (" ± ".join(rounded(figure, digits) for figure in figures) for digits in (0, 1))
        assert any(f"| {form} |" in section for form in forms), cell
