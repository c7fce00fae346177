"""Confidence intervals."""


def wilson_interval(successes: int, trials: int) -> list[float]:
    from scipy.stats import binomtest  # slow to import

    return [float(end) for end in binomtest(successes, trials).proportion_ci(method="wilson")]
