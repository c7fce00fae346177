import ast
import re

import pytest

from armscout.graphs.launch_arguments import launch_arguments
from armscout.graphs.replay_graph import REPLAY_ARGUMENTS
from armscout_core.ros import topics
from docs.blocks import BLOCK
from docs.generate_reference import BLOCKS, PAGES, REFERENCE, regenerated
from tests.helpers import ROOT

MARKDOWN = [
    page.relative_to(ROOT)
    for pattern in ("*.md", "docs/**/*.md", "policies/**/*.md", "benchmarks/**/*.md")
    for page in sorted(ROOT.glob(pattern))
]
SOURCE = [file for top in ("armscout*", "*_node", "sim") for file in sorted(ROOT.glob(f"{top}/**/*.py"))]


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", read(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_reference_is_up_to_date(page):
    assert read(page) == regenerated(read(page)), "run make docs"


def test_each_generated_block_stands_once_in_the_manual():
    assert sorted(name for page in PAGES for name in BLOCK.findall(read(page))) == sorted(BLOCKS)


def test_every_setting_has_a_row():
    """A new agent's schema must be added to the generator's blocks."""
    keys = {*launch_arguments(), *launch_arguments(hardware=True), *REPLAY_ARGUMENTS}
    first_cells = re.findall(r"^\| ([^|]*)", read(REFERENCE / "settings.md"), re.MULTILINE)
    assert keys <= set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_the_source_uses_each_topic_and_service_with_its_documented_type():
    uses = re.findall(r"\.create_\w+\(\s*(\w+),\s*topics\.(\w+)\b(?!\[)", "".join(map(read, SOURCE)))
    assert len(uses) > len(topics.INTERFACES)
    for used, constant in uses:
        assert topics.INTERFACES[getattr(topics, constant)].type.endswith(f"/{used}"), constant


@pytest.mark.parametrize("name", MARKDOWN, ids=str)
def test_every_relative_link_resolves(name):
    page, broken = ROOT / name, []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.slow
def test_every_class_says_what_it_is():
    without = [
        f"{file.relative_to(ROOT)}: {node.name}"
        for file in SOURCE
        for node in ast.walk(ast.parse(read(file)))
        if isinstance(node, ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert without == []
