"""Changed copies of the Jaco's profile."""

import yaml

from armscout.drafting.command import draft
from armscout_core.config.files import shipped_config


def write_profile(folder, **changes):
    """The Jaco's profile with top-level values replaced, or merged where they are mappings."""
    profile = yaml.safe_load(shipped_config("robots", "jaco.yaml").read_text())
    for key, value in changes.items():
        profile[key] = profile.get(key, {}) | value if isinstance(value, dict) else value
    path = folder / "robot.yaml"
    path.write_text(yaml.safe_dump(profile))
    return str(path)


def corrected_profile(folder, driver, **changes):
    """A copy of the Jaco's profile with what the check asks for on a stand-in, and `changes` to `driver`."""
    profile = yaml.safe_load(shipped_config("robots", "jaco.yaml").read_text())
    profile["hardware"]["drivers"]["ada"]["velocity_scale"] = 2
    profile["hardware"]["drivers"][driver] |= changes
    path = folder / "arm.yaml"
    path.write_text(yaml.safe_dump(profile))
    return str(path)


def confirmed_draft(model, folder):
    """The drafted profile of a model, as its owner has confirmed it."""
    draft(model, path := folder / "drafted.yaml", None, None)
    return confirmed(path)


def confirmed(path):
    path.write_text(path.read_text().replace("draft: true\n", ""))
    return str(path)
