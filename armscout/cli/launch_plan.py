"""The hidden command that answers `armscout.launching`, which runs under another Python."""

import json
import sys
from contextlib import redirect_stdout


def answer() -> None:
    """Reads a launch file's question from stdin, and prints the answer. Both are JSON."""
    with redirect_stdout(sys.stderr):  # a library's notice must not end up in the answer
        from armscout.graphs.launch_plan import declared_arguments, planned_nodes

        question = json.load(sys.stdin)
        is_given = "configurations" in question
        reply = planned_nodes(**question) if is_given else declared_arguments(**question)
    print(json.dumps(reply))
