"""A file of settings, which may also be a ROS parameter file."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from armscout_core.config.settings import Settings
from armscout_core.errors import InputError

PARAMETERS = "ros__parameters"
SET_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


def read_settings(path: Path, unwanted_parameters: Collection[str] = ()) -> Settings:
    """`unwanted_parameters` are left out of a ROS parameter file."""
    given = Settings.from_file(path)
    if sections := dict(_sections(given.values, "")):
        given = _parameters(given, sections).without(*SET_BY_ROS, *unwanted_parameters)
    return given.migrated("settings", path)


def _parameters(given: Settings, sections: dict[str, Any]) -> Settings:
    """A node's own parameters win over those under a wildcard. Two nodes may not differ."""
    for key in (key for key in given.values if not any(name.startswith(f"{key}.") for name in sections)):
        raise InputError(f"{given.sources[key]}: in a ROS parameter file, {key} belongs under {PARAMETERS}")
    shared, own = Settings(), Settings()
    for name, values in sections.items():
        if not isinstance(values, dict):
            raise InputError(f"{given.sources[name[:-1]]}: {PARAMETERS} must hold 'key: value' lines")
        sources = {key.removeprefix(name): at for key, at in given.sources.items() if key.startswith(name)}
        # ROS has no null, so an empty text stands for a default.
        section = Settings({key: value for key, value in values.items() if value != ""}, sources)
        if name.removesuffix(f".{PARAMETERS}.").endswith("*"):
            shared |= section
            continue
        for key in (key for key, value in section.values.items() if own.values.get(key, value) != value):
            raise InputError(f"{sources[key]}: {key} differs from another node's, at {own.sources[key]}")
        own |= section
    return shared | own


def _sections(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Each node's parameters, by the start of their keys in `Settings.sources`."""
    for key, value in values.items():
        if key == PARAMETERS and prefix:
            yield f"{prefix}{key}.", value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{prefix}{key}.")
