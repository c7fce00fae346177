"""What colcon must find here; the rest is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import __version__, find_packages, setup

# An old one ignores pyproject.toml, and pip would report success with no dependency installed. colcon
# installs none anyway, and runs neither of these commands.
if int(__version__.partition(".")[0]) < 64 and {"dist_info", "bdist_wheel"} & set(sys.argv):
    sys.exit(
        f"armscout cannot be built with setuptools {__version__}. Run make setup, or upgrade pip first: "
        "python -m pip install --upgrade pip"
    )

SHARE = "share/armscout"
PACKAGES = [
    "armscout",
    "armscout_calibration",
    "armscout_core",
    "armscout_motion",
    "emuq_node",
    "guard_node",
    "liberty_node",
    "sim",
]
SHIPPED = [
    *Path("launch").glob("*.launch.py"),
    *Path("config").rglob("*.*"),
    *Path("policies").rglob("*.*"),
]

setup(
    name="armscout",
    python_requires=">=3.10",
    packages=find_packages(include=[*PACKAGES, *(f"{name}.*" for name in PACKAGES)]),
    package_data={
        "armscout": [
            "py.typed",
            "live/static/*",
            "reports/*/*.html",
            "reports/pages/report.js",
            "drafting/profile.yaml.jinja",
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/armscout"]),
        (SHARE, ["package.xml"]),
        *((f"{SHARE}/{path.parent}", [str(path)]) for path in sorted(SHIPPED)),
    ],
    entry_points={
        "console_scripts": [
            "armscout = armscout.cli:main",
            "display_node = armscout.viewing.node:main",
            "emuq_node = emuq_node.node:main",
            "guard_node = guard_node.node:main",
            "lerobot_node = armscout.lerobot.node:main",
            "liberty_node = liberty_node.node:main",
            "page_node = armscout.live.node:main",
            "player_node = armscout.recordings.player_node:main",
            "recorder_node = armscout.recordings.recorder_node:main",
            "sim_node = sim.node:main",
            "standin_node = sim.standin.node:main",
        ]
    },
)
