"""The commands and their options as Markdown, from the Typer app. A shared option stands once."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from typer.main import get_group

from armscout.cli import app
from docs.key_tables import table

Option = tuple[str, str]  # as it is typed, and its meaning


def commands_text(settings: Collection[str]) -> str:
    """The `settings` have their own page, so they are left out where a command takes them all."""
    commands = {name: each for name, each in get_group(app).commands.items() if not each.hidden}
    options = {name: _options(command, settings) for name, command in commands.items()}
    counts = Counter(option for own in options.values() for option in own)
    shared = [option for option, count in counts.items() if count > 1]
    parts = []
    for name, command in commands.items():
        arguments = [str(each.metavar) for each in command.params if each.param_type_name == "argument"]
        also = ["any [setting](settings.md)"] * _takes_settings(command)
        also += [
            typed.split()[0].rstrip("`") + "`" for typed, text in options[name] if (typed, text) in shared
        ]
        parts += [f"## `{' '.join([name, *arguments])}`", f"{command.help} Takes {', '.join(also)}."]
        if own := [option for option in options[name] if option not in shared]:
            parts.append(table(["Option", "Meaning"], own))
    return "\n\n".join([*parts, "## Shared options", table(["Option", "Meaning"], shared)])


def _takes_settings(command: Any) -> bool:
    return bool(command.context_settings.get("allow_extra_args"))


def _options(command: Any, settings: Collection[str]) -> list[Option]:
    return [
        _option(each) for each in command.params if not (_takes_settings(command) and each.name in settings)
    ]


def _option(parameter: Any) -> Option:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar}`", parameter.help
    choices = getattr(parameter.type, "choices", ())
    value = "" if parameter.is_flag else parameter.metavar or "|".join(choices) or "N"
    has_default = parameter.show_default and parameter.default not in (None, False)
    note = " Required." if parameter.required else f" Default: {parameter.default}." if has_default else ""
    return f"`{parameter.opts[0]} {value}".rstrip() + "`", parameter.help + note
