"""The papers' experiments, each by `armscout sweep` at its default size. Together they take many hours.

    .venv/bin/python -m benchmarks.papers [GROUP ...]

A finished experiment replaces the one in benchmarks/results/, and its paper's report is drawn again. The same
command continues an interrupted one, unless the source has changed.
"""

import shutil

from benchmarks import measurement, table
from benchmarks.origin import origin, source_digest
from benchmarks.process import armscout


def measure(name: str) -> None:
    source, out, stored = (
        origin(),
        measurement.WORK / "papers" / source_digest()[:12] / name,
        table.RESULTS / name,
    )
    armscout("sweep", name, "--out", out)
    for file in ("sweep.json", "results.jsonl"):
        shutil.copyfile(out / file, stored / file)
    lines = len((stored / "results.jsonl").read_bytes().splitlines())
    entry = {"checksum": table.sweep_checksum(name), "origins": [source | {"lines": lines}]}
    table.store_figures("sweeps", table.stored_figures("sweeps") | {name: entry})
    shutil.rmtree(out)  # or the next run would measure nothing
    if stored.with_name("report.md").exists():
        armscout("report", stored.parent)


def main() -> None:
    names, parser = list(table.stored_figures("sweeps")), measurement.new_parser(__doc__)
    measurement.add_groups(parser, names)
    for name in parser.parse_args().groups or names:
        measure(name)


if __name__ == "__main__":
    main()
