# shellcheck shell=sh
# These steps join the prelude of every story about a migration.

sp_migrate() { skill-patch migrate --confirm 'I have read SP-000' "$@"; }

# This signs as the Owner, and commits.
migrate() { sp_migrate --key owner@ --commit "$@"; }

hashed() { sha256sum | cut -c-64; }

# This prints the digest that formats 1 and 2 signed for a unit of one file.
old_digest() { echo "100644 $(hashed <"$1") $1" | hashed; }

# This has the Owner sign an older proposal, calls it promoted, and commits.
land_old() {
  printf '{"status": "promoted", "signatures": ["%s"]}' \
    "$(later -8d gpg -u owner@ -abo - "$1" | awk '{printf "%s\\n", $0}')" >"${1%.md}.state.json"
  sneak
}

# This lands a proposal of format 1 that adds a line to a skill. $landed is then its name.
# A fourth argument is one more line, which its stated digest covers and its diff does not show.
format_1_diff() {
  file=.claude/skills/$2/SKILL.md text=$P/SP-$1-$2.md
  before=$(old_digest "$file")
  echo "$3" >>"$file"
  git diff -U0 "$file" >../diff
  [ -z "$4" ] || echo "$4" >>"$file"
  sha=$(hashed <../diff)
  printf '%s\n' --- "id: SP-$1" 'format_version: 1' "proposal_target: ${file%/*}" \
    "digest_before: '$before'" "digest_after: '$(old_digest "$file")'" "sha256_of_diff: '$sha'" --- \
    '```diff' "$(cat ../diff)" '```' >"$text"
  landed=$(printf 'proposal SP-%s %s\0%s\0\0%s' "$1" "$sha" "${file%/*}" "$file" | hashed)
  land_old "$text"
}

# This lands a proposal of format 2 that adopts a skill as it stands. It follows $landed, and takes
# its place there. Further arguments are lines of its frontmatter.
format_2_adoption() {
  number=$1 file=.claude/skills/$2/SKILL.md text=$P/SP-$1-$2.md
  shift 2
  digest=$(old_digest "$file")
  printf '%s\n' --- "id: SP-$number" 'format_version: 2' "file_name: ${text##*/}" \
    'proposal_type: adopt' "proposal_target: ${file%/*}" "sha256_of_diff: '$digest'" "$@" units: \
    "  - {target: ${file%/*}, follows: ['$landed'], digest_after: '$digest'}" --- \
    '```manifest' "100644 $(hashed <"$file") $file" '```' >"$text"
  landed=$(hashed <"$text")
  land_old "$text"
}

# SP-020, of format 1, gives the skill `kept` a bad line, and SP-021 revokes that.
# Their commits are tagged `bad` and `revoked`.
revoke_a_diff_of_format_1() {
  format_1_diff 020 kept 'A harmful line.'
  git tag bad
  git checkout -q old -- .claude/skills/kept
  format_2_adoption 021 kept "revokes: ['$landed']"
  git tag revoked
}

# This goes back to the fixture's tip, as if nothing had landed since.
rewind() { git reset -q --hard old; }

# This lands the proposals that match a pattern, and the skill `kept`, as some commit has them.
replay() {
  git checkout -q "$1" -- "$P/SP-$2-*" .claude/skills/kept
  sneak
}
