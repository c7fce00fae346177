"""Prints the figures of stored tables, with the commits and processors behind them. It measures nothing.

python -m benchmarks.stored [GROUP ...]
"""

from collections import Counter

from benchmarks.measurement import add_groups, new_parser
from benchmarks.table import RESULTS, stored_rows, summary


def main() -> None:
    names = sorted(path.stem for path in RESULTS.glob("*.csv"))
    parser = new_parser(__doc__)
    add_groups(parser, names)
    for name in parser.parse_args().groups or names:
        rows = stored_rows(name)
        origins = Counter((row["commit"], row["processor"] or "an unrecorded processor") for row in rows)
        for (commit, processor), count in origins.items():
            print(f"{name}: {count} stored rows from commit {commit}, on {processor}")
        print("\n".join(summary(name, rows)))


if __name__ == "__main__":
    main()
