"""Copies policies of seed 0 to policies/, from the last run of these groups of `benchmarks.liberty`.

    python -m benchmarks.ship [GROUP ...]

Commit them, and then score them with `python -m benchmarks.liberty shipped`.
"""

from pathlib import Path

from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.config.files import shipped
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import FILE_NAME, load_checkpoint, save_checkpoint
from armscout_core.learning.plan import open_run
from benchmarks.liberty import GROUPS, SEEDS, folder_name, train_flags
from benchmarks.measurement import WORK, Table, add_groups, new_parser
from benchmarks.table import Key

SHIPPED_GROUPS = ["liberty", "replay", "jaco-push"]


def ship(key: Key, trained: Path) -> None:
    task = key[0]
    folder = shipped("policies", task)
    run = open_run(AGENTS, load_task, Settings(), load_checkpoint(trained))
    folder.mkdir(parents=True, exist_ok=True)
    save_checkpoint(
        folder / FILE_NAME, run.agent, run.config.model_dump(mode="json"), run.progress, small=True
    )
    (folder / "README.md").write_text(
        f"# {task}\n\nThe checkpoint of this run, without the optimiser's state:\n\n"
        f"```sh\narmscout train {train_flags(*key)} --out runs/{task}\n```\n\n"
        "[Results](../../docs/results.md#liberty) has its score.\n"
    )


def main() -> None:
    parser = new_parser(__doc__)
    add_groups(parser, SHIPPED_GROUPS)
    for name in parser.parse_args().groups or SHIPPED_GROUPS:
        table = Table(name, WORK / "liberty" / name, origin={})
        keys = [key for key in GROUPS[name][1] if key[1:] == ("liberty", SEEDS[0])]
        if table.missing(keys):
            parser.error(f"the policies are not all trained; run python -m benchmarks.liberty {name} first")
        for key in keys:
            ship(key, table.folder / folder_name(*key))


if __name__ == "__main__":
    main()
