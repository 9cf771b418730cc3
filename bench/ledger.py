"""Writes promoted proposals as proposals/README.md describes them, far faster than the ceremony could."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable
from pathlib import Path

PAYLOAD_TYPE = "application/vnd.in-toto+json"
BODY = "".join(f"{number}. Check item {number} of the change, and say what you found.\n" for number in range(80))

# Texts, by their paths from the top of the repository.
Files = dict[str, str]


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def in_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def skill(slug: str, version: int = 0) -> Files:
    """A skill of two files. Each version has one more line at the top."""
    added = "".join(f"Rule {number}.\n" for number in range(version, 0, -1))
    return {
        f".claude/skills/{slug}/SKILL.md": f"---\nname: {slug}\ndescription: Reviews a change\n---\n{added}{BODY}",
        f".claude/skills/{slug}/references/a.md": f"{slug}\n{BODY}",
    }


def digest(unit: str, files: Files) -> str:
    lines = [f"100644 {sha256(text)} {path.removeprefix(f'{unit}/')}\n" for path, text in sorted(files.items())]
    return sha256("".join(lines))


class Ledger:
    """Adds statements to a repository that has only its root so far."""

    def __init__(self, repository: Path, sign: Callable[[str], str]) -> None:
        [record] = repository.glob(".claude/proposals/SP-000-*.dsse.json")
        self.root = sha256(base64.b64decode(json.loads(record.read_text())["payload"]).decode())
        self.sign = sign
        self.count = 0
        self.approvals: dict[str, list[str]] = {}

    def promote(self, slug: str) -> Files:
        """A skill's next version, with the proposal and the record that approve it."""
        self.count += 1
        approvals = self.approvals.setdefault(slug, [self.root])
        version, number, unit = len(approvals), f"SP-{self.count:03}", f".claude/skills/{slug}"
        files = skill(slug, version)
        diff = f"--- a/{unit}/SKILL.md\n+++ b/{unit}/SKILL.md\n@@ -4,0 +5,1 @@\n+Rule {version}.\n"
        header = (
            f"---\nid: {number}\nskill_slug: {slug}\nsha256_of_diff: {sha256(diff)}\n"
            f"format_version: 3\nproposal_target: {unit}\n"
        )
        body = f"---\n```diff\n{diff}```\n"
        name = f"{number}-{slug}-2020-01-02"
        statement = {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": name, "digest": {"sha256": sha256(header + body)}}],
            "predicateType": "urn:skill-patch:statement:3",
            "predicate": {
                "under": [self.root],
                "changes": {unit: {"digest": digest(unit, files), "replaces": approvals[-1:]}},
                "ready": "2020-01-09T00:00:00Z",
                "made": "2020-01-02T00:00:00Z",
                "diff": sha256(diff),
            },
        }
        payload = json.dumps(statement, separators=(",", ":"))
        approvals.append(sha256(payload))
        stem = f".claude/proposals/{name}-{approvals[-1][:8]}"
        files[f"{stem}.md"] = f'{header}statement: "{approvals[-1]}"\n{body}'
        files[f"{stem}.dsse.json"] = self.record(payload)
        return files

    def record(self, payload: str) -> str:
        signature = self.sign(f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(payload)} {payload}")
        return json.dumps(
            {
                "payloadType": PAYLOAD_TYPE,
                "payload": in_base64(payload),
                "signatures": [{"sig": in_base64(signature)}],
                "promoted": True,
            }
        )
