"""The line under a table: the command that measures its rows, and their commits and processors."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from benchmarks.table import Key

GROUPS = {  # by benchmark: the tables that its command takes by name
    "arms": "arms arms-scout arms-hostile",
    "bag_diagnosis": "bag-faults bag-healthy bag-changes bag-practice",
    "bags": "bag-learning bag-estimates",
    "button": "button button-liberty button-standins",
    "damaged": "fetch-damage fetch-seizure push-faults",
    "hardware": "hostile contact no-contact standins seizure",
    "latency": "latency replay-latency",
    "learning": "reach weak mountain-car ablation ros actions "
    "many-joints many-joints-chance many-joints-ablation",
    "liberty": "liberty replay replay-comparisons liberty-ppo ppo scripted shipped "
    "jaco-push jaco-locks liberty-ablation slide-ablation liberty-ros",
    "live": "live-timing live-memory",
    "recover": "recover recover-arms recover-baselines recover-emuq recover-harder recover-time "
    "recover-watch",
    "recover_ros": "recover-ros touch-ros",
    "servos": "servos servo-diagnosis servo-push",
    "touch": "touch touch-diagnosis touch-choice touch-mishaps",
    "work": "work work-circle work-slip work-pick-up work-shift",
}
BENCHMARKS = {name: benchmark for benchmark, names in GROUPS.items() for name in names.split()}
ARGUMENTS = {
    "real-bag": "cut_1_12.bag",
    "real-dataset": "record-test so101_new_calib.urdf",
    "liberty-speed": "PYTHON",
}
MOST_LISTED = 5  # commits; more are given as a span


class Source(NamedTuple):
    """One stored row, and where it was measured."""

    table: str
    key: Key
    commit: str
    processor: str


def command_of(table: str) -> tuple[str, str]:
    """The module in `benchmarks`, and its argument."""
    if "/" in table:
        return "papers", table
    if table == "false-stops":
        return "faults", ""
    if table.startswith("real-dynamics-"):
        return "real_dynamics", ""
    if table in BENCHMARKS:
        return BENCHMARKS[table], table
    return table.replace("-", "_"), ARGUMENTS.get(table, "")


def source_line(sources: Collection[Source], time_of: Callable[[str], str]) -> str:
    """`time_of` gives a commit's time in ISO 8601."""
    commits = sorted({source.commit for source in sources}, key=lambda commit: (time_of(commit), commit))
    dated = [f"{commit} of {time_of(commit)[:10]}" for commit in commits]
    if len(commits) == 1:
        origin = f"Commit {dated[0]}"
    elif len(commits) > MOST_LISTED:
        origin = f"**Mixed commits:** {len(commits)}, from {dated[0]} to {dated[-1]}"
    else:
        shares = (f"{date} ({_share(commit, sources)})" for commit, date in zip(commits, dated, strict=True))
        origin = f"**Mixed commits:** {', '.join(shares)}"
    processors = " and ".join(sorted({source.processor or "an unrecorded processor" for source in sources}))
    return f"<sub>{_commands(sources)}. {origin}. On {processors}.</sub>"


def _commands(sources: Collection[Source]) -> str:
    arguments = defaultdict(list)
    for benchmark, argument in sorted({command_of(source.table) for source in sources}):
        arguments[benchmark] += [argument] if argument else []
    return ", ".join(f"`python -m benchmarks.{' '.join([name, *own])}`" for name, own in arguments.items())


def _share(commit: str, sources: Collection[Source]) -> str:
    """The rows of that commit, with their tables if the sources have several."""
    tables = [source.table for source in sources if source.commit == commit]
    count = f"{len(tables):,} row{'s' * (len(tables) > 1)}"
    if len({source.table for source in sources}) == 1:
        return count
    return f"{count} of {', '.join(f'`{name}`' for name in sorted(set(tables)))}"
