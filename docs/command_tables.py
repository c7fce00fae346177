"""The commands and their options as Markdown, from the Typer app. A shared option stands once."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from typer.main import get_group

from armscout.cli import app


class Option(NamedTuple):
    """An option or an argument of a command."""

    name: str
    value: str  # what follows the name, if anything
    meaning: str


def commands_text(settings: Collection[str]) -> str:
    """The `settings` have their own page, so they are left out where a command takes them all."""
    commands = {name: each for name, each in get_group(app).commands.items() if not each.hidden}
    options = {name: _options(command, settings) for name, command in commands.items()}
    counts = Counter(option for own in options.values() for option in own)
    shared = [option for option, count in counts.items() if count > 1]
    parts = []
    for name, command in commands.items():
        also = ["any [setting](settings.md)"] * _takes_settings(command)
        also += [f"`{option.name}`" for option in options[name] if option in shared]
        own = (option for option in options[name] if option not in shared)
        parts += [f"## `{name}`", f"{command.help} Also takes {', '.join(also)}.", _listed(own)]
    return "\n\n".join(filter(None, [*parts, "## Shared options", _listed(shared)]))


def _listed(options: Iterable[Option]) -> str:
    return "\n".join(f"- `{f'{name} {value}'.strip()}`: {meaning}" for name, value, meaning in options)


def _takes_settings(command: Any) -> bool:
    return bool(command.context_settings.get("allow_extra_args"))


def _options(command: Any, settings: Collection[str]) -> list[Option]:
    types, left_out = get_type_hints(command.callback), settings if _takes_settings(command) else ()
    return [_option(each, types[each.name]) for each in command.params if each.name not in left_out]


def _option(parameter: Any, kind: Any) -> Option:
    if parameter.param_type_name == "argument":
        return Option(parameter.metavar, "", parameter.help)
    choices = "|".join(get_args(kind)) if get_origin(kind) is Literal else None
    value = "" if parameter.is_flag else parameter.metavar or choices or "N"
    has_default = parameter.show_default and parameter.default not in (None, False)
    note = " Required." if parameter.required else f" Default: `{parameter.default}`." if has_default else ""
    return Option(parameter.opts[0], value, parameter.help + note)
