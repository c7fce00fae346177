"""Where a measurement comes from: the commit of the code, and the processor that ran it."""

import hashlib
import platform
import re
import subprocess
from datetime import datetime, timezone
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Git pathspecs for the files that can change a result. Storing one result must not taint the next.
SOURCE = (".", ":!benchmarks/results", ":!tests", ":!*.md")


def origin() -> dict[str, str]:
    """Call it before measuring, because the checkout can change during a long run."""
    return {"commit": commit(), "processor": processor()}


def commit() -> str:
    """The short hash, with `-dirty` if the source has uncommitted changes or new files."""
    head = _git("rev-parse", "--short", "HEAD").strip()
    changes = _git("status", "--porcelain", "--untracked-files=all", "--", *SOURCE)
    return f"{head}-dirty" if changes else head


def commit_time(name: str) -> str:
    """In ISO 8601 and UTC, so that later commits sort later."""
    seconds = int(_git("show", "--no-patch", "--format=%ct", name.removesuffix("-dirty")))
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def source_digest() -> str:
    """Tells apart two states of the source, which `commit` cannot do when both are dirty."""
    names = _git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *SOURCE)
    digest = hashlib.sha256()
    for name in sorted(names.split("\0")):
        if (ROOT / name).is_file():
            digest.update(name.encode() + b"\0" + (ROOT / name).read_bytes())
    return digest.hexdigest()


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return " ".join(re.sub(r"\(R\)|\(TM\)|Processor", "", name).split())


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"A result records its commit, so run this in a git checkout: {done.stderr.strip()}")
    return done.stdout
