#!/usr/bin/env python3
"""Print whole-process medians of the hooks, the audit and the scanner, each beside its floor.

Every call alternates with its floor in one run, so that a busy machine slows both. 
Run `./install.sh --prefix target/bench` first.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import sandbox
from fixtures import Home

PROGRAMS = Path(__file__).resolve().parent.parent / "target/bench/bin"
PYTHON_HOOK = "node_modules/ceo-orchestration/.claude/hooks/check_skill_patch_sentinel.py"
COMMAND = "cargo test 2>&1 | tail -20 && git status"
PARTS = ["small", "large", "audit", "merges", "statements", "fleet", "sandbox", "scan"]
Timed = Callable[[], float]


def other_clients(root: Path, command: str) -> dict[str, dict[str, object]]:
    """A shell command, as each client announces it."""
    arguments = {"command": command}

    def usual(name: str, tool: str) -> dict[str, object]:
        return {"cwd": str(root), "hook_event_name": name, "tool_name": tool, "tool_input": arguments}

    opencode = {"hook_event_name": "tool.execute.before", "input": {"tool": "bash"}, "output": {"args": arguments}}
    return {
        "Codex": {**usual("PreToolUse", "Bash"), "turn_id": "t", "model": "m"},
        "Gemini CLI": usual("BeforeTool", "run_shell_command"),
        "Copilot CLI": {"sessionId": "s", "cwd": str(root), "toolName": "bash", "toolArgs": arguments},
        "OpenCode": {"cwd": str(root), **opencode},
        "Cursor": {**usual("preToolUse", "Shell"), "cursor_version": "2"},
    }


class Bench:
    def __init__(self, home: Home, runs: int) -> None:
        self.home, self.runs = home, runs

    def call(self, words: list[str], stdin: str = "", expect: str | None = None, code: int = 0) -> Timed:
        """A timer for one process, which also checks that the process answered as it should."""
        program = shutil.which(words[0], path=self.home.env["PATH"])
        if program is None:
            raise SystemExit(f"{words[0]} is not installed")
        handle, source = tempfile.mkstemp(dir=self.home.folder)
        os.write(handle, stdin.encode())
        os.close(handle)
        output = self.home.folder / "output"

        def timed() -> float:
            with open(source) as given, open(output, "w") as printed:
                actions = [
                    (os.POSIX_SPAWN_DUP2, file.fileno(), to) for to, file in enumerate([given, printed, printed])
                ]
                start = time.perf_counter()
                _, status = os.waitpid(os.posix_spawn(program, words, self.home.env, file_actions=actions), 0)
                elapsed = time.perf_counter() - start
            said = "" if expect is None else output.read_text()
            if os.waitstatus_to_exitcode(status) != code or (expect not in said if expect else said):
                raise SystemExit(f"{words} answered: {output.read_text()[:500]}")
            return elapsed * 1000

        return timed

    def row(self, name: str, timed: Timed, floor_name: str, floor: Timed, target: float | None, runs: int = 0) -> None:
        pairs = [(timed(), floor()) for _ in range((runs or self.runs) + 1)][1:]
        ours, base = (statistics.median(side) for side in zip(*pairs, strict=True))
        verdict = "" if target is None else f"{target:g}" + ("" if ours <= target * base else " (missed)")
        print(f"| {name} | {ours:.2f} | {floor_name} | {base:.2f} | {ours / base:.2f} | {verdict} |", flush=True)

    def hooks(self, root: Path, python_hook: Path | None) -> None:
        os.chdir(root)
        self.home.env["CLAUDE_PROJECT_DIR"] = str(root)

        def event(tool: str, name: str = "PreToolUse", /, **fields: str) -> str:
            return json.dumps(
                {"session_id": "s", "cwd": str(root), "hook_event_name": name, "tool_name": tool, "tool_input": fields}
            )

        def sentinel(payload: str, expect: str = "") -> Timed:
            return self.call(["skill-patch-sentinel"], payload, expect)

        write = event("Write", file_path=f"{root}/src/m1/f10.rs", content="fn main() {}\n" * 100)
        denied = event("Write", file_path=f"{root}/.claude/skills/s7/SKILL.md", content="x")
        load, cat = event("Skill", skill="s7"), self.call(["cat"], write)
        self.row("a write that is not protected", sentinel(write), "cat", cat, 1.15)
        peak = self.home.sh(root, "env time -f %M skill-patch-sentinel 2>&1", write)
        self.row("an ordinary shell command", sentinel(event("Bash", command=COMMAND)), "cat", cat, 1.15)
        for client, payload in other_clients(root, COMMAND).items():
            self.row(f"the same from {client}", sentinel(json.dumps(payload)), "cat", cat, 1.15)
        self.row("a denial", sentinel(denied, '"deny"'), "cat", cat, 1.6)
        for client, payload in other_clients(root, "echo x >> .claude/skills/s7/SKILL.md").items():
            self.row(f"a denied command from {client}", sentinel(json.dumps(payload), "protected"), "cat", cat, 1.6)
        self.row("loading an approved skill", sentinel(load), "cat", cat, 1.6)
        # Codex and Cursor load a skill by reading it. The others call it by a name, as Gemini CLI does.
        read = other_clients(root, "cat .claude/skills/s7/SKILL.md")["Codex"]
        self.row("the same by a read, from Codex", sentinel(json.dumps(read)), "cat", cat, 1.6)
        by_name = event("activate_skill", "BeforeTool", name="s7")
        self.row("the same by its name, from Gemini CLI", sentinel(by_name), "cat", cat, 1.6, 40)
        sent = {"session_id": "s", "cwd": str(root), "hook_event_name": "UserPromptSubmit", "prompt": "Go on"}
        prompt = json.dumps(sent)
        after, status = event("Bash", "PostToolUse", command="ls"), self.call(["git", "status"])
        self.row("the check after a shell command", sentinel(after), "git status", status, 0.5, 40)
        self.row("a prompt", sentinel(prompt), "git status", status, 0.5, 40)
        self.commit(root, cat, "a commit that touches no skill")
        if python_hook:
            self.row(
                "the Python hook, a write that is not protected",
                self.call(["python3", str(python_hook)], write),
                "cat",
                cat,
                None,
                15,
            )

        self.home.sh(root, "echo more >> .claude/skills/s7/SKILL.md")
        proposal = self.home.sh(root, "skill-patch propose --skill s7 --worktree").split()[0]
        phrase = f"--confirm 'I have read {proposal}'"
        self.home.sh(root, f"skill-patch sign {proposal} --now --reason Urgent {phrase}")
        verify = self.call(["gpg", "--verify", self.signed_sample()])
        self.row("a load of text that is signed, and not committed", sentinel(load), "gpg --verify", verify, 1, 40)

        self.home.sh(root, "for n in $(seq 100 199); do echo more >> .claude/skills/s$n/SKILL.md; done; sleep 1")
        # The first answer tells the model of the edits, and later ones have nothing to add.
        self.home.sh(root, "skill-patch-sentinel", after)
        self.row("the check after a command, with 100 edited skills", sentinel(after), "git status", status, 0.5, 40)
        asked = self.call(["skill-patch-sentinel"], prompt)
        self.row("a prompt, with 100 edited skills", asked, "git status", status, 0.5, 40)
        print(f"\nPeak memory of an ordinary call: {int(peak) / 1000:.1f} MB (at most 10)")

    def signed_sample(self) -> str:
        """The path of a detached signature, for the floors that gpg sets."""
        text = "A statement.\n"
        (self.home.folder / "sample").write_text(text)
        signature = self.home.folder / "sample.asc"
        signature.write_text(self.home.sign(text))
        return str(signature)

    def commit(self, root: Path, cat: Timed, name: str) -> None:
        """The hook's own time, as git runs it: each time with a staged change, on a commit that it has not seen."""
        hook = self.call(["skill-patch-git-hook", "commit-msg", ".git/COMMIT_EDITMSG"], expect="")

        def timed() -> float:
            self.home.sh(
                root,
                "git commit -qm Work --allow-empty --no-verify; echo x >> src/m0/f0.rs; git add src; git write-tree",
            )
            return hook()

        self.row(name, timed, "cat", cat, 2.5, 30)

    def verify(self, root: Path, *arguments: str) -> Timed:
        """A timer for `verify` in that repository, with nothing remembered from an earlier run, as in CI."""
        verifying = self.call(["skill-patch", "verify", *arguments], expect="verified")

        def timed() -> float:
            os.chdir(root)
            shutil.rmtree(root / ".git/skill-patch", ignore_errors=True)
            return verifying()

        return timed

    def statements(self) -> None:
        many, few = (self.verify(self.home.project(200, count)) for count in (10_000, 1_000))
        self.row("verify with 10,000 statements", many, "with 1,000", few, 10, 5)
        loop = 'for _ in $(seq 10000); do gpg --verify "$0" 2>/dev/null; done'
        each = self.call(["sh", "-ec", loop, self.signed_sample()])
        self.row("the same", many, "one gpg --verify for each", each, 0.03, 1)

    def fleet(self) -> None:
        """The mirrors are copies of one repository. Each then gets a file of its own in every folder of code."""
        root, folder = self.home.project(20, 10), self.home.folder
        os.chdir(folder)

        def mirrors(name: str) -> list[str]:
            copying = f"mkdir {name}; git clone -q --mirror --template= {root} {name}/0.git; "
            self.home.sh(folder, copying + f"for n in $(seq 999); do cp -Rl {name}/0.git {name}/$n.git; done")
            return [f"{name}/{number}.git" for number in range(1000)]

        def make_different(paths: list[str]) -> None:
            for path in paths:
                commit = "commit refs/heads/main\ncommitter O <o@example.com> 2100000000 +0000\ndata 0\n"
                commit += "from refs/heads/main^0\n"
                commit += "".join(f"M 100644 inline src/m{n}/name\ndata {len(path)}\n{path}\n" for n in range(50))
                self.home.sh(folder / path, "git fast-import --quiet", commit)

        young = mirrors("young")
        listing = self.call(["sh", "-ec", 'for one; do git -C "$one" ls-tree -r HEAD; done >/dev/null', "-", *young])
        ours = self.call(["skill-patch", "fleet", *young], expect="1000 of 1000")
        make_different(young)
        self.row("fleet over 1,000 mirrors", ours, "git ls-tree -r in each", listing, 1, 3)
        self.home.grow(root, 10_000, 0)
        old = mirrors("old")
        make_different(old)
        for history, paths in [("2 commits", young), ("10,000 commits", old)]:
            peak = self.home.sh(folder, f"env time -f %M skill-patch fleet {' '.join(paths)} 2>&1 >/dev/null")
            print(f"\nPeak memory with {history} in each: {int(peak) / 1000:.0f} MB")

    def audit(self) -> None:
        root = self.home.project(200, 0)
        os.chdir(root)
        self.commit(root, self.call(["cat"]), "a commit that touches no skill, short history")
        self.home.grow(root, 10_000, 100)
        loop = 'git log --raw >/dev/null; for _ in $(seq 100); do gpg --verify "$0" 2>/dev/null; done'
        floor = self.call(["sh", "-ec", loop, self.signed_sample()])
        self.row(
            "the audit",
            self.verify(root),
            "git log --raw, 100 gpg --verify",
            floor,
            2,
            3,
        )
        ten = self.verify(root, "HEAD~10..HEAD")
        self.row(
            "a range of 10 commits",
            ten,
            "git log --raw of it",
            self.call(["git", "log", "--raw", "HEAD~10..HEAD"]),
            None,
            20,
        )
        self.commit(root, self.call(["cat"]), "a commit that touches no skill, long history")
        self.tags(root)

    def tags(self, root: Path) -> None:
        """Both hooks, on a server that has the branch. Each push starts from a fresh copy of that server."""
        self.home.sh(
            root,
            "git rev-list -1000 HEAD | sed 's|.*|create refs/tags/t& &|' | git update-ref --stdin; "
            "git clone -q --bare --no-tags . ../plain.git; git remote add origin ../server.git; "
            "git update-ref refs/remotes/origin/main HEAD",
        )

        def push(server_setup: str, flags: str) -> Timed:
            pushing = self.call(["sh", "-ec", f"git push -q --tags {flags} origin"])

            def timed() -> float:
                self.home.sh(root.parent, "rm -rf server.git; cp -R plain.git server.git")
                self.home.sh(root.parent / "server.git", server_setup)
                return pushing()

            return timed

        floor = push(":", "--no-verify")
        self.row("a push of 1,000 tags, with pre-push", push(":", ""), "no hook", floor, None, 3)
        self.row("the same with pre-receive", push("skill-patch init", "--no-verify"), "no hook", floor, None, 3)

    def merges(self) -> None:
        root = self.home.project(100, 0)
        os.chdir(root)
        self.home.env["CLAUDE_PROJECT_DIR"] = str(root)
        self.home.grow_with_merges(root, 50_000)
        floor = self.call(["git", "log", "--raw", "-m"])
        self.row("verify", self.verify(root), "git log --raw -m", floor, 0.5, 5)
        event = {"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": "s7"}}
        load = self.call(["skill-patch-sentinel"], json.dumps({"cwd": str(root), **event}), "")

        def first_load() -> float:
            shutil.rmtree(root / ".git/skill-patch", ignore_errors=True)
            return load()

        self.row("a fresh clone's first load", first_load, "git log", floor, None, 3)
        peak = self.home.sh(root, "env time -f %M skill-patch verify 2>&1 >/dev/null")
        young = self.home.project(100, 0)
        self.home.grow_with_merges(young, 10)
        # Eight steps along the first parents pass two merges, so the range holds ten commits.
        in_long, in_short = (self.verify(repository, "HEAD~8..HEAD") for repository in (root, young))
        self.row("a range of 10 commits", in_long, "the same with no history", in_short, 2, 20)
        print(f"\nPeak memory of the audit: {int(peak) / 1000:.0f} MB (at most 150)")

    def scan(self, folders: list[str]) -> None:
        if folders:
            ours = self.call(["sh", "-c", 'skill-patch scan "$@"; [ $? -lt 2 ]', "-", *folders], expect="scanned")
            floor = self.call(["sh", "-c", r'rg "\p{Default_Ignorable_Code_Point}" "$@"; [ $? -lt 2 ]', "-", *folders])
            self.row("the given folders", ours, "ripgrep", floor, 1.5, 20)
        for name, piece, count in [
            ("one 50 MB line", "word ", 10_000_000),
            ("a million findings", "a\u200bb ", 1_000_000),
        ]:
            whole, tenth = (
                self.call(["skill-patch", "scan", "-"], piece * size, code=1) for size in (count, count // 10)
            )
            self.row(name, whole, "a tenth of it", tenth, 12, 3)


def table(title: str) -> None:
    print(f"\n### {title}\n\n| Call | ms | Floor | ms | Ratio | At most |\n|---|---|---|---|---|---|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--programs", type=lambda path: Path(path).resolve(), default=PROGRAMS, help="their folder")
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--python", action="store_true", help="install the Python hook from npm, and time it too")
    parser.add_argument(
        "--skills", action="append", default=[], type=os.path.abspath, help="a folder of skills to scan"
    )
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory(prefix="sp-bench") as folder:
        home = Home(Path(folder).resolve(), options.programs)
        bench = Bench(home, options.runs)
        try:
            if options.python and os.spawnvp(
                os.P_WAIT,
                "npm",
                ["npm", "install", "-s", "--ignore-scripts", "--prefix", folder, "ceo-orchestration@1.4.0"],
            ):
                raise SystemExit("npm could not install the Python hook")
            python_hook = home.folder / PYTHON_HOOK if options.python else None
            for part, skills in [("small", 200), ("large", 2000)]:
                if part in parts:
                    table(f"{skills:,} skills and {skills * 5:,} proposals")
                    bench.hooks(home.project(skills, skills * 5), python_hook)
            if "audit" in parts:
                table("10,000 commits that hold 100 proposals")
                bench.audit()
            if "merges" in parts:
                table("50,000 commits with merges")
                bench.merges()
            if "statements" in parts:
                table("200 skills and many statements")
                bench.statements()
            if "fleet" in parts:
                table("20 skills and 10 proposals in each")
                bench.fleet()
            if "sandbox" in parts:
                table("Starting a command in a view")
                sandbox.measure(bench)
            if "scan" in parts:
                table("The scanner")
                bench.scan(options.skills)
        finally:
            home.sh(home.folder, "gpgconf --kill all")
            os.chdir("/")


if __name__ == "__main__":
    main()
