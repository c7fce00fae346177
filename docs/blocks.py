"""The generated blocks of a written page, between `<!-- generated: NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Callable

BLOCK = re.compile(r"<!-- generated: (\S+) -->\n.*?<!-- end -->", re.DOTALL)


def filled(page: str, text_of: Callable[[str], str]) -> str:
    """The page, with each block's text replaced by `text_of(NAME)`."""
    return BLOCK.sub(
        lambda block: f"<!-- generated: {block[1]} -->\n\n{text_of(block[1]).strip()}\n\n<!-- end -->", page
    )
