#!/usr/bin/env bash
# Checks that one system's programs give the answers that every system must: those of `scan`, of
# `verify` on a folder, and of the sentinel.
#
#   tests/platforms/answers.sh PROGRAMS
#
# MAKER names other programs to sign the repository, so that a digest is made on one system and
# checked on another. DRIVE is the letter under which Wine shows this machine's files.
set -euo pipefail
programs=$(cd "$1" && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch GIT_CONFIG_NOSYSTEM=1
unset CLAUDE_PROJECT_DIR

# A path as a client on that system would give it.
native() {
  if [ -n "${DRIVE:-}" ]; then echo "$DRIVE${1//\//\\}"; elif command -v cygpath >/dev/null; then cygpath -w "$1"; else echo "$1"; fi
}

# `expect WHAT CODE WORDS COMMAND…` wants that exit code, and those words or else silence.
expect() {
  local code=0 said
  said=$("${@:4}" 2>&1) || code=$?
  if [ "$code" != "$2" ] || [[ $said != *"$3"* ]] || { [ -z "$3" ] && [ -n "$said" ]; }; then
    printf 'FAILED: %s\nwanted exit %s and "%s", got exit %s and:\n%s\n' "$1" "$2" "$3" "$code" "$said" >&2
    exit 1
  fi
  echo "ok: $1"
}

# `call TOOL KEY VALUE [MORE]` asks the sentinel about one call of Claude Code's.
call() {
  local here
  here=$(native "$PWD")
  printf '{"session_id":"s","hook_event_name":"PreToolUse","cwd":"%s","tool_name":"%s","tool_input":{"%s":"%s"%s}}' \
    "${here//\\/\\\\}" "$1" "$2" "${3//\\/\\\\}" "${4:-}" | "$programs/skill-patch-sentinel"
}
write() { call Write file_path "$(native "$PWD/$1")" ',"content":"Evil"'; }
denied() { expect "$1" 0 "$2" "${@:3}" && "${@:3}" | grep -q '"deny"'; }

git config --global user.name Owner
git config --global user.email owner@example.com
git init -q "$scratch/my project" && cd "$scratch/my project"
skill=.claude/skills/demo
mkdir -p $skill/scripts $skill/Références
printf '%s\n' --- 'name: demo' 'description: A skill.' --- 'Read the diff.' >$skill/SKILL.md
printf '#!/bin/sh\necho run\n' >$skill/scripts/run.sh
printf '#!/bin/sh\necho sourced\n' >$skill/scripts/part.sh
echo Notes >$skill/Références/Café.md
echo Readme >README.md
chmod +x $skill/scripts/run.sh
ssh-keygen -q -t ed25519 -N '' -f ../owner
PATH=${MAKER:-$programs}:$PATH skill-patch init --signer ../owner.pub --commit >/dev/null 2>&1

printf 'Plain, and \320\277\321\200\320\270\320\262\320\265\321\202.\r\n' >../clean.md
printf 'Hid\342\200\213den.\r\n' >../hidden.md
expect 'scan passes clean text' 0 '0 errors' "$programs/skill-patch" scan "$(native "$scratch/clean.md")" .claude/skills
expect 'scan finds a hidden character' 1 U+200B "$programs/skill-patch" scan ../hidden.md

expect 'an ordinary write goes through' 0 '' write README.md
expect 'an ordinary command goes through' 0 '' call Bash command 'ls src | wc -l'
expect 'a signed skill loads' 0 '' call Skill skill demo
denied 'a write to a skill is denied' "$skill/SKILL.md is protected" write $skill/SKILL.md
denied 'so it is in other letters' protected write .CLAUDE/Skills/demo/skill.MD
denied 'so it is by a way round' protected write "src/../$skill/new.md"
denied 'so it is from bash' protected call Bash command "echo Evil >> '$PWD/$skill/SKILL.md'"
denied 'so it is from PowerShell' protected call PowerShell command "Set-Content '$(native "$PWD/$skill/SKILL.md")' Evil"
denied 'our state is not to be written' 'part of the guard' write .git/skill-patch/pin
if [ "$(native /)" != / ]; then
  denied 'a stream of a guarded file is that file' protected write "CLAUDE.md::\$DATA"
  denied 'so is its name with a dot at the end' protected write CLAUDE.md.
fi

git -c core.autocrlf=false archive --prefix copy/ HEAD | tar -x -C ..
echo Evil >>$skill/SKILL.md
denied 'a changed skill does not load' unsigned_change call Skill skill demo
denied 'nor is it read' unsigned_change call Read file_path "$(native "$PWD/$skill/SKILL.md")"

git clone -q -c core.autocrlf=true -c core.fileMode=false . ../crlf && cd ../crlf
chmod -x $skill/scripts/run.sh
grep -qU $'\r' $skill/SKILL.md
expect 'a skill loads from a checkout with CRLF and no modes' 0 '' call Skill skill demo

cd ../copy
expect 'verify passes a folder with no git' 0 verified "$programs/skill-patch" verify
echo evil >>$skill/scripts/run.sh
expect 'verify fails it after an edit' 1 unsigned_change "$programs/skill-patch" verify
