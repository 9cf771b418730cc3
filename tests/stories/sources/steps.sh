# shellcheck shell=sh disable=SC2034
# The steps of the stories with a source. The publisher's repository is ~/acme.
URL=file://$HOME/acme
PDF=.claude/skills/pdf/SKILL.md

# `there COMMAND` runs a command, or one of these functions, in the publisher's repository.
there() { (cd "$HOME/acme" && "$@"); }
# `found` makes that repository from the files that are there.
found() { key publisher; there git init -q; there skill-patch init --signer publisher@example.com --commit >/dev/null; }
# `publish` signs all of the publisher's edits, and `release LINE` one more line of its pdf.
publish() { there confirmed sign --now --reason Needed --rationale 'For the publisher alone' --commit >/dev/null; }
release() { echo "$1" >> "$HOME/acme/skills/pdf/SKILL.md"; publish; }
# `job` is the follower's scheduled job, which has no key.
job() { GNUPGHOME=/nonexistent skill-patch update --commit "$@"; }
# Whether a clone passes, as anyone would check it.
passes() { skill-patch status >/dev/null; skill-patch verify --strict >/dev/null; test -z "$(git status --porcelain)"; }
