"""The repositories that the benchmark measures, built with real git and gpg in a private home."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path

from ledger import Files, Ledger, skill

LONG_AGO = "--faked-system-time 20200101T000000"


class Home:
    """A throwaway home with the Owner's key."""

    def __init__(self, folder: Path, programs: Path) -> None:
        self.folder = folder
        self.env = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        (folder / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n[gc]\nauto = 0\n")
        self.sh(
            folder, f"gpg -q --batch --passphrase '' {LONG_AGO} --quick-gen-key owner@example.com ed25519 sign never"
        )

    def sh(self, folder: Path, script: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=self.env, input=stdin, text=True, capture_output=True
        )
        if done.returncode:
            raise SystemExit(f"{script}\n{done.stdout}{done.stderr}")
        return done.stdout

    def sign(self, text: str) -> str:
        return self.sh(self.folder, "gpg -q --faked-system-time 20200102T000000 --armor --detach-sign", text)

    def project(self, skills: int, proposals: int) -> Path:
        """One commit, with the skills, 500 other files, the root, and promoted proposals for each skill in turn."""
        root = Path(tempfile.mkdtemp(prefix="project-", dir=self.folder))
        write(root, {f"src/m{number // 10}/f{number}.rs": f"// {number}\n" for number in range(500)})
        for number in range(skills):
            write(root, skill(f"s{number}"))
        write(root, beside_skills())
        self.sh(root, "git init -q -b main; skill-patch init")
        ledger = Ledger(root, self.sign)
        for number in range(proposals):
            write(root, ledger.promote(f"s{number % skills}"))
        self.sh(root, "git add -A; git commit -qm Root --no-verify; git gc -q; skill-patch status")
        return root

    def grow(self, root: Path, commits: int, proposals: int) -> None:
        """Adds commits, of which `proposals` each land a signed change to one skill."""
        ledger, stream = Ledger(root, self.sign), []
        for number in range(commits):
            files = {f"src/m{number % 500 // 10}/f{number % 500}.rs": f"// commit {number}\n"}
            if proposals and number % (commits // proposals) == 0:
                files |= ledger.promote(f"s{ledger.count}")
            committer = f"O <owner@example.com> {2_000_000_000 + number} +0000"
            stream.append(f"commit refs/heads/main\ncommitter {committer}\ndata 4\nWork\n")
            stream.append("from refs/heads/main^0\n" if number == 0 else "")
            stream.extend(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
        self.sh(
            root, "git fast-import --quiet; git reset -q --hard; git repack -adfq; skill-patch status", "".join(stream)
        )

    def grow_with_merges(self, root: Path, commits: int) -> None:
        """Adds commits that each change two files. Every fifth merges the one before, which is on a branch."""
        stream = ["reset refs/heads/trunk\nfrom refs/heads/main^0\n"]
        for number in range(1, commits + 1):
            is_branch, is_merge = number % 5 == 4, number % 5 == 0
            stream.append(f"commit refs/heads/{'topic' if is_branch else 'trunk'}\nmark :{number}\n")
            stream.append(f"committer O <owner@example.com> {1_700_000_000 + number} +0000\ndata 4\nWork\n")
            stream.append(f"from :{number - 2}\n" if is_branch else f"merge :{number - 1}\n" if is_merge else "")
            change = number - is_merge
            for file in (change % 500, (change + 250) % 500):
                text = f"// commit {change}\n"
                stream.append(f"M 100644 inline src/m{file // 10}/f{file}.rs\ndata {len(text)}\n{text}\n")
        self.sh(root, "git fast-import --quiet; git reset -q --hard trunk; git repack -adfq", "".join(stream))


def beside_skills() -> Files:
    """An enabled plugin with 20 commands, 20 instruction files, and one import."""
    market = {"name": "team", "plugins": [{"name": "kit", "source": "./plugins/kit"}]}
    source = {"source": {"source": "directory", "path": "."}}
    settings = {"extraKnownMarketplaces": {"team": source}, "enabledPlugins": {"kit@team": True}}
    return {
        ".claude-plugin/marketplace.json": json.dumps(market),
        ".claude/settings.json": json.dumps(settings),
        "plugins/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "CLAUDE.md": "Follow @docs/style.md\n",
        "docs/style.md": "Be plain.\n",
        **{f"plugins/kit/commands/c{number}.md": "Do it.\n" for number in range(20)},
        **{f"src/m{number}/AGENTS.md": "Take care.\n" for number in range(19)},
    }


def write(root: Path, files: Files) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
