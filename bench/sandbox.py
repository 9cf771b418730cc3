"""What it costs to start a command under `skill-patch run`. `run.py` calls this."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from run import Bench

BARE = "bwrap --unshare-user --unshare-pid --dev-bind / / --proc /proc true"


def measure(bench: Bench) -> None:
    """Each call is timed from its start until the view has been cleared up."""
    for skills, proposals in [(5, 10), (200, 1000)]:
        row(bench, skills, proposals)


def row(bench: Bench, skills: int, proposals: int) -> None:
    os.chdir(bench.home.project(skills, proposals))
    # The command fails unless the view is there.
    viewed = bench.call(["skill-patch", "run", "--", "test", "!", "-w", ".claude/skills/s0/SKILL.md"])
    bare, status = bench.call(BARE.split()), bench.call(["skill-patch", "status"])
    name = f"`run`, with {skills} skills and {proposals:,} proposals"
    bench.row(name, viewed, "bwrap and status", lambda: bare() + status(), 3, 30)
