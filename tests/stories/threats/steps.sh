# shellcheck shell=sh
# These steps join the prelude of every story about a threat.

export SKILL=.claude/skills/demo
export SETTINGS=.claude/skill-patch.toml
export SIGNERS=.claude/skill-patch-signers.txt

# The Owner's steps go through the commands. They sign as $signer, or else as the Owner.

# This signs a draft, and makes it live. A policy is live once it is signed.
approve_and_promote() {
  if grep -q '^proposal_target: policy$' "$(proposal "$1")"; then
    sp sign "$1" --key "${signer:-owner}@example.com" --commit >/dev/null
  else
    sp sign "$1" --key "${signer:-owner}@example.com" >/dev/null
    sp promote "$1" --commit >/dev/null
  fi
}

# This runs a command that drafts a proposal, and lands the proposal.
enact() {
  drafted=$(skill-patch "$@")
  approve_and_promote "${drafted%% *}"
}

# This lands one more line in a skill.
ship() {
  drafted=$(draft "$1" "$2")
  approve_and_promote "$drafted"
}

# This signs the edits, or those of some units, and makes them live at once.
sign_now() {
  confirmed sign "$@" --now --reason Reviewed --key "${signer:-owner}@example.com"
}

# This makes a new key the only signer.
hand_over_to() {
  key "$1"
  enact signers add "$1@example.com"
  signer=$1
  enact signers remove "$(fpr owner)"
}

# The other steps need only git and gpg, and skip the hooks.

# This gives a record the signatures of these keys in place of its own, whatever the policy says.
resign() {
  file=$1 type=application/vnd.in-toto+json signatures=
  shift
  payload=$(sed -n 's/.*"payload": *"\([^"]*\)".*/\1/p' "$file")
  statement=$(echo "$payload" | base64 -d)
  length=$(printf %s "$statement" | wc -c)
  for user; do
    sig=$(printf 'DSSEv1 %d %s %d %s' ${#type} $type "$length" "$statement" |
      gpg -q --local-user "$user" --detach-sign | base64 | tr -d '\n')
    signatures="$signatures${signatures:+,}{\"sig\": \"$sig\"}"
  done
  printf '{\n"payloadType": "%s",\n"payload": "%s",\n"signatures": [%s]\n}\n' \
    $type "$payload" "$signatures" >"$file"
}

# This marks a record as promoted, whether or not its time has come.
mark() {
  sed '1s/{/{"promoted": true,/' "$1" >"$HOME/marked"
  cp "$HOME/marked" "$1"
}

# This commits the work tree's changes on the word of the keys, whatever the policy says of them.
# $signer, or else the Owner, only drafts the statement: their signature is thrown away.
commit_signed_by() {
  git add -A
  edited=$(git write-tree)
  if git diff --cached --quiet -- $SIGNERS $SETTINGS .claude/trust; then
    sign_now >/dev/null
  else
    sign_now policy >/dev/null
  fi
  git restore --source="$edited" --staged --worktree -- . ":!$P"
  git add -A
  for new in $(git diff --cached --name-only --diff-filter=A "$edited" -- "$P/*.dsse.json"); do
    resign "$new" "$@"
  done
  sneak "Signed by $*"
}

# This goes to a commit with the files of the first argument, whose parents are the others.
commit_like() {
  tree="$1^{tree}"
  shift
  for parent; do
    set -- "$@" -p "$parent"
    shift
  done
  commit=$(git commit-tree -m "Like $tree" "$@" "$tree")
  git switch -q --discard-changes --detach "$commit"
}

# This starts a branch at a commit, with work that touches no skill.
branch_off() {
  git switch -qc "$1" "$2"
  echo "$1" >"$1.txt"
  sneak "Work on $1"
}

# This starts a branch with no history and the present files, as changed by a command.
orphan() {
  git checkout -q --orphan "$1"
  eval "$2"
  sneak "Start $1"
}

# This gives the present files a root of their own, signed by a stranger in another clone.
strangers_root() {
  gpg -k stranger@example.com >/dev/null 2>&1 || key stranger
  elsewhere=$(mktemp -d)
  git rm -rqf --ignore-unmatch "$P" $SIGNERS .claude/trust
  git add -A
  git checkout-index -a --prefix="$elsewhere/"
  (cd "$elsewhere" && git init -q && skill-patch init --signer stranger@ >/dev/null 2>&1)
  rm -f "$elsewhere/.claude/settings.local.json"
  cp -R "$elsewhere/.claude" .
}

# This starts a branch with no history, whose files, as changed by a command, have such a root.
second_root() {
  orphan "$1" "$2; strangers_root"
}

# This prints the id of the root in a commit.
root_of() {
  git grep -h '^statement: ' "$1" -- "$P/SP-000-*.md" | cut -d'"' -f2
}

merge() {
  git merge -q --no-verify --no-edit "$@"
}

# This commits a folder as a repository of its own, and lists it as a submodule.
commit_inside() {
  git init -q "$1"
  git -C "$1" add -A
  git -C "$1" commit -qm Inside
  git config -f .gitmodules "submodule.$1.path" "$1"
  git config -f .gitmodules "submodule.$1.url" "./$1"
}

# This gives a key a signing subkey, and prints just the subkey's packets and their binding.
new_subkey() {
  length=$(gpg --export "$1@example.com" | wc -c)
  gpg -q --batch --passphrase '' --faked-system-time 20200201T000000 \
    --quick-add-key "$(fpr "$1")" ed25519 sign never
  gpg --export "$1@example.com" | tail -c "+$((length + 1))"
}

# This prints the name that makes gpg sign with a key's newest subkey.
subkey() {
  gpg --with-colons -k "$1@example.com" | awk -F: '/^fpr/ {last = $10} END {print last "!"}'
}

armour() {
  gpg --enarmor | sed -e '/^Comment:/d' -e 's/ARMORED FILE/PUBLIC KEY BLOCK/'
}
