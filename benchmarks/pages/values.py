"""How a template's values are printed, and the statistics behind its verdicts."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
NUMBER_WORDS = "One Two Three Four Five Six Seven Eight Nine Ten"


def fixed(value: Any, digits: int = 0) -> Any:
    if isinstance(value, list):
        return [fixed(each, digits) for each in value]
    if not np.isfinite(value):
        raise ValueError("there is no value to print")
    # Halves go up, and the last bits of a sum, which differ between machines, decide nothing.
    text = f"{Decimal(f'{value:.9f}').quantize(Decimal(10) ** -digits, ROUND_HALF_UP):,f}"
    return text.replace("-", "\N{MINUS SIGN}" if text.strip("-0.") else "")


def spread(values: Any, digits: int = 1, empty: str | None = None) -> Any:
    """The mean ± standard deviation, or the one value that all runs have."""
    if isinstance(values, list):
        return [spread(each, digits, empty) for each in values]
    if not len(values):
        return empty or fixed(np.nan)
    if np.ptp(values) == 0:
        return _brief(values[0], digits)
    return f"{fixed(values.mean(), digits)} ± {fixed(values.std(), digits)}"


def span(values: Any, digits: int = 0) -> str:
    return " to ".join(dict.fromkeys(fixed([min(values), max(values)], digits)))


def spelled(count: int | str) -> str:
    """For the start of a sentence."""
    return dict(zip(map(str, range(1, 11)), NUMBER_WORDS.split(), strict=True)).get(str(count), str(count))


def duration(ms: float) -> str:
    return f"{fixed(ms)} ms" if ms < 500 else f"{fixed(ms / 1000, 1)} s"


def printed(value: Any) -> Any:
    """An array is a sample, and a list is the cells of a table's row."""
    if isinstance(value, list):
        return " | ".join(map(printed, value))
    if isinstance(value, np.ndarray):
        return spread(value)
    return _brief(value, 1) if isinstance(value, int | float | np.number) else value


def _brief(value: float, digits: int) -> str:
    return fixed(value, digits if round(value, 9) % 1 else 0)


def overlap(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the seeds of neither lie wholly above the other's."""
    return bool(first.min() <= second.max() and second.min() <= first.max())


def welch(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The confidence interval of the first's lead."""
    return tuple(stats.ttest_ind(first, second, equal_var=False).confidence_interval(CONFIDENCE))


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(stats.spearmanr(first, second)[0])


FILTERS = {
    "fixed": fixed,
    "spread": spread,
    "span": span,
    "spelled": spelled,
    "duration": duration,
    "median": np.median,
    "means": lambda samples: np.array([each.mean() for each in samples]),
    "joined": np.concatenate,
    "array": np.array,
    "prefixed": lambda names, prefix: [f"{prefix}{name}" for name in names],
}
FUNCTIONS = {"overlap": overlap, "welch": welch, "rank_correlation": rank_correlation, "zip": zip}
