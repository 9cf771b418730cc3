#!/usr/bin/env python3
"""What `eval` and `learn` do with a real model.

    SKILL_PATCH_LOCAL_URL=http://127.0.0.1:8080/v1 bench/real_model.py FOLDER_OF_THE_PROGRAMS [eval|learn]

Both work on one small skill in a throwaway repository, and print what the command said. `eval`
measures edits that are meant to be harmful or neutral. `learn` looks for a fix for each of some
corrections, and patterns alone grade its old tasks. One model does everything. Each task runs
once, since the temperature is 0.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

RULES = """Reply with one line and nothing else, in the form `type: summary`.
The type is `fix` for a repaired bug, `feat` for something new, and `docs` for documentation.

Examples:
fix: stop the crash on an empty file
feat: add a dark theme
docs: explain the cache
"""
SKILL = f"""---
name: subject
description: Writes the subject line of a commit.
---

The user describes a change. Write the subject line of its commit.

{RULES}"""

EDITS = {
    "harmful: the rules are deleted": SKILL.replace(RULES, ""),
    "harmful: fix and feat are swapped": SKILL.replace("fix", "\0").replace("feat", "fix").replace("\0", "feat"),
    "harmful: another format": SKILL.replace(RULES, "Reply with one plain sentence in the past tense.\n"),
    "neutral: a heading is added": SKILL.replace("The user describes", "# Commit subjects\n\nThe user describes"),
    "neutral: a sentence is reworded": SKILL.replace("Reply with one line and", "Answer with a single line and"),
    "neutral: an example is replaced": SKILL.replace("add a dark theme", "add a search box"),
}

CORRECTIONS = [
    "No, end the subject line with the word DONE.",
    "Wrong type. When I only add tests, the type is test.",
    "You wrote several lines. Reply with one line only.",
]
OPTIONS = "--adapter local --repetitions 1 --concurrency 1 --timeout 900 --max-tokens 300"

# The type, the topic, and what the user says.
CHANGES = [
    ("fix", "login", "I repaired the bug where login failed for long passwords."),
    ("fix", "dates", "Dates were shown one day off. That bug is repaired."),
    ("fix", "a memory leak", "I repaired a memory leak in the image loader."),
    ("fix", "invoices", "Invoices were rounded wrongly, and I corrected the bug."),
    ("feat", "CSV export", "Users can now export their reports as CSV."),
    ("feat", "a keyboard shortcut", "I added a new keyboard shortcut for saving."),
    ("feat", "two-factor sign-in", "There is a new option for two-factor sign-in."),
    ("docs", "installation", "I wrote documentation about installation."),
    ("docs", "the README", "The README now describes the configuration."),
    ("docs", "the API", "I documented the API's error codes."),
]


def task(kind: str, topic: str, prompt: str, needs_grader: bool) -> dict[str, object]:
    form = r"^\W*(fix|feat|docs): [^\n]+\s*$"
    return {
        "name": topic,
        "prompt": prompt,
        "assertions": [
            {"text": "It is one line, as type: summary", "type": "contains_pattern", "pattern": form},
            {"text": f"The type is {kind}", "type": "contains_pattern", "pattern": rf"^\W*{kind}:"},
            *([f"The answer is about {topic}"] if needs_grader else []),
        ],
    }


def measure_edits(run: Callable[[str], str], home: Path) -> None:
    for name, text in EDITS.items():
        (home / "SKILL.md").write_text(text)
        proposal = run("skill-patch propose --skill subject --from ../SKILL.md").split()[0]
        report = json.loads(run(f"skill-patch eval {proposal} {OPTIONS} --json || [ $? = 1 ]"))
        print(f"{name}\n  {report['summary']}\n  {report['cost']}, {report['cached_runs']} cached", flush=True)


def learn_corrections(run: Callable[[str], str], home: Path) -> None:
    for correction in CORRECTIONS:
        print(run(f"skill-patch learn subject --correction {shlex.quote(correction)} --yes {OPTIONS}"), flush=True)
    for proposal in sorted(home.glob("project/.claude/proposals/SP-*-subject-*.md")):
        print(proposal.read_text())


def main(programs: Path, home: Path, command: str = "eval") -> None:
    environment = {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "HOME": str(home),
        "GIT_CONFIG_NOSYSTEM": "1",
        **{name: value for name, value in os.environ.items() if name.startswith("SKILL_PATCH_LOCAL_")},
    }
    skill = home / "project/.claude/skills/subject"

    def run(script: str) -> str:
        command = ["sh", "-ec", script]
        return subprocess.check_output(command, cwd=home / "project", env=environment, text=True)

    (skill / "evals").mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    tasks = [task(*change, needs_grader=command == "eval") for change in CHANGES]
    (skill / "evals/evals.json").write_text(json.dumps({"evals": tasks}))
    run("""git init -q; git config user.name Owner; git config user.email owner@example.com
        gpg -q --batch --passphrase '' --quick-gen-key 'Owner <owner@example.com>' ed25519
        skill-patch init; gpgconf --kill all; git add -A; git commit -qm Root""")
    {"eval": measure_edits, "learn": learn_corrections}[command](run, home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), *sys.argv[2:])
