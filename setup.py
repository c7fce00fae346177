"""What colcon must find here; the rest is in pyproject.toml."""

from pathlib import Path

from setuptools import find_packages, setup

SHARE = "share/armscout"
PACKAGES = ["armscout", "armscout_core", "emuq_node", "guard_node", "liberty_node", "sim"]
SHIPPED = [
    *Path("launch").glob("*.launch.py"),
    *Path("config").rglob("*.*"),
    *Path("policies").rglob("*.*"),
]

setup(
    name="armscout",
    python_requires=">=3.10",
    packages=find_packages(include=[*PACKAGES, *(f"{name}.*" for name in PACKAGES)]),
    package_data={"armscout": ["py.typed", "replay/report.html", "drafting/profile.yaml.jinja"]},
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
            "liberty_node = liberty_node.node:main",
            "player_node = armscout.replay.player_node:main",
            "recorder_node = armscout.bags.recorder_node:main",
            "sim_node = sim.node:main",
            "standin_node = sim.standin_node:main",
        ]
    },
)
