"""The stored results, and the floors and the page that are drawn from them."""

import re

import numpy as np
import pytest

from benchmarks.table import RESULTS, stored_figures, stored_rows
from tests.benchmarks.floors import RISK, floor_of, published_rates
from tests.helpers import ROOT

FETCH = ["fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"]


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
    cells = []
    for task in FETCH:
        percents = 100 * np.array(published_rates(table, task, method))
        mean, spread = percents.mean(), percents.std()
        cells.append(f"{mean:.1f} ± {spread:.1f}" if spread else f"{mean:g}")
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/results.md").read_text(encoding="utf-8")
