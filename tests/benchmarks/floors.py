"""The lowest success rate that a test accepts: the published one, less an allowance for sampling.

A test plays few episodes, and another processor's rounding can change any of them. So the floor treats
them as a new sample, and lies where a policy as good as the published one falls short in under 1% of
such samples. The beta-binomial distribution also allows for the published rate being a sample itself.
"""

import numpy as np
from scipy.stats import betabinom

from benchmarks.table import stored_rows

RISK = 0.01
# The episodes behind one stored row. The other tables have 100.
SCORED_EPISODES = {"liberty": 200, "liberty-ros": 200, "scripted": 200, "shipped": 200}


def floor_of(rate, scored_episodes, test_episodes):
    successes = round(rate * scored_episodes)
    failures = scored_episodes - successes
    return betabinom.ppf(RISK, test_episodes, successes + 1, failures + 1) / test_episodes


def published_rates(table, case, method):
    rows = [row for row in stored_rows(table) if (row["case"], row["method"]) == (case, method)]
    assert rows, f"{table}.csv has no row for {method} on {case}"
    return [float(row["success"]) for row in rows]


def fixed_policy_floor(table, case, method, episodes):
    """For a policy that the test does not train. Every stored row is a sample of that one policy."""
    rates = published_rates(table, case, method)
    return floor_of(np.mean(rates), len(rates) * SCORED_EPISODES.get(table, 100), episodes)


def learning_floor(table, case, method, episodes):
    """For a policy that the test trains, which may turn out as poor as the worst published run."""
    return floor_of(min(published_rates(table, case, method)), SCORED_EPISODES.get(table, 100), episodes)
