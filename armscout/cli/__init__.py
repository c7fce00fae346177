"""The `armscout` command line. Heavy imports wait until a command runs, so that `--help` is quick."""

import signal
import sys

import typer

from armscout.cli import analysis, arms, launch_plan, learning, running
from armscout_core.errors import BAD_INPUT_EXIT, InputError, RunError, printable

app = typer.Typer(
    help="A robot arm learns its task from a goal-only reward, even when damaged.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_takes_settings = app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog="Every setting is a flag too, such as --kappa 0.5. docs/reference/settings.md lists them.",
)
_takes_settings(learning.demo)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog="Every launch argument is a flag too, such as --standin or --speed-share 0.5. "
    "docs/reference/settings.md lists them.",
)(running.up)
app.command()(running.watch)
app.command()(running.stop)
app.command()(running.enable)
_takes_settings(learning.train)
app.command("eval")(learning.evaluate)
for _command in (
    learning.view,
    analysis.calibrate,
    analysis.replay,
    analysis.sweep,
    analysis.report,
    arms.draft,
    arms.check,
    arms.export,
):
    app.command()(_command)
app.command(context_settings={"ignore_unknown_options": True})(arms.goto)  # or -0.3 would be a flag
app.command("launch-plan", hidden=True)(launch_plan.answer)


def _with_record_value(words: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""
    following = zip(words, [*words[1:], "-"], strict=False)
    return [
        "--record=" if word == "--record" and after.startswith("-") else word for word, after in following
    ]


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # honour nohup
            signal.signal(number, signal.default_int_handler)
    try:
        app(_with_record_value(sys.argv[1:]), prog_name="armscout")
    except (InputError, RunError, OSError) as error:
        print(f"armscout: error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT_EXIT if isinstance(error, InputError) else 1)
