# shellcheck shell=sh disable=SC2016,SC2034
# The steps that most stories share. Every script of a story starts with these.
set -e
DEMO=.claude/skills/demo/SKILL.md
OTHER=.claude/skills/other/SKILL.md
P=.claude/proposals

# `set -e` ignores `! command`. `not command` fails the script if the command succeeds.
not() { if "$@"; then echo "succeeded, and should not have: $*" >&2; return 98; fi; }

# Skills and keys.
skill() { mkdir -p "$1"; n=$(basename "$1"); printf -- '---\nname: %s\ndescription: DESC_%s\n---\n\nBODY_%s\n' "${2:-$n}" "$n" "$n" > "$1/SKILL.md"; }
key() { gpg -q --batch --passphrase '' --faked-system-time 20200101T000000 --quick-gen-key "$1 <$1@example.com>" ed25519 "${2:-default}" "${3:-never}" 2>/dev/null; }
fpr() { gpg --with-colons -k "$1@example.com" | awk -F: '/^fpr/ {print $10; exit}'; }

# The paths of a proposal's two files, as in `record SP-001`.
proposal() { ls "$P/$1"-*.md; }
record() { ls "$P/$1"-*.dsse.json; }

# `draft SKILL LINE` proposes one more line, and prints the proposal's number.
draft() { { cat ".claude/skills/$1/SKILL.md"; echo "$2"; } > "$HOME/copy.md"; skill-patch propose --skill "$1" --from "$HOME/copy.md" | cut -d' ' -f1; }
# `sign SP-001` signs the proposal's file with plain gpg.
sign() { f=$(proposal "$1"); shift; gpg -q --yes --armor --detach-sign "$@" "$f"; }
# `sp COMMAND SP-001` runs a command on a proposal, with its phrase.
sp() { c=$1; i=$2; shift 2; skill-patch "$c" "$i" --confirm "I have read $i" "$@"; }
# `signs N` signs the edits with the phrase for SP-00N, and `at_once N` makes them live and commits.
signs() { n=$1; shift; skill-patch sign --confirm "I have read SP-00$n" "$@"; }
at_once() { signs "$@" --now --reason Urgent --commit; }

# This runs a command for its review, and again with the flags by which it offers to go on.
confirmed() {
  offer=$(skill-patch "$@" 2>&1 >/dev/null) || :
  phrase=$(echo "$offer" | grep -o 'I have read SP-[0-9]*' | tail -n 1)
  accepted=$(echo "$offer" | grep -o -- '--accept [a-z_,]*' | sort -u)
  # shellcheck disable=SC2086
  skill-patch "$@" $accepted --confirm "$phrase"
}

# A killed faketime leaves a semaphore named by its process id, and the next one to get that id fails.
faketime() { sh -c 'rm -f /dev/shm/sem.faketime_sem_$$ /dev/shm/faketime_shm_$$; [ ! -d ~/.emulated ] || PATH=~/.emulated:$PATH; exec faketime "$@"' - "$@"; }
# `later -8d COMMAND` runs a command, or one of these functions, at another time.
later() { d=$1; shift; faketime -f "$d" sh -c '. "$HOME/prelude"; "$@"' - "$@"; }

# `finish SP-001` signs a draft long ago, and promotes and commits it today. Each signing comes eight
# days after the one before, since a signer's program builds only on text whose wait is over.
finish() { echo >> "$HOME/finished"; later "-$((1000 - 8 * $(wc -l < "$HOME/finished")))d" sp sign "$@" >/dev/null; sp promote "$1" --commit >/dev/null; }
land() { i=$(draft "$1" "$2"); finish "$i"; }
# `policy LINE...` makes those lines the policy. A policy does not wait.
policy() { printf '%s\n' "$@" > "$HOME/new.toml"; i=$(skill-patch propose --policy --from "$HOME/new.toml" | cut -d' ' -f1); sp sign "$i" --commit >/dev/null; }
# Commits everything, past the hooks.
sneak() { git add -A; git commit -qm "${1:-Sneak}" --no-verify; }

# Waiting for other processes.
await() { n=0; until eval "$1"; do n=$((n+1)); [ $n -lt 1200 ] || return 99; sleep 0.05; done; }
# Inside a view, any hook first waits until the view is in step with the disk.
caught_up() { echo '{}' | skill-patch-sentinel >/dev/null 2>&1; }
is_gone() { ! ps -o stat= -p "$1" | grep -qv Z; }
waiting() { await 'skill-runbook pending --json | grep -q checkpointId'; skill-runbook pending --json | awk -F'"' '/"checkpointId"/ {print $4}'; }
