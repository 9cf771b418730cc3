#!/usr/bin/env bash
# Installs skill-patch in each way that the manual names, away from the checkout, and runs the demo.
#
#   tests/packages.sh FOLDER            the packages that `./install.sh --package FOLDER` wrote
#   tests/packages.sh FOLDER --source   also the two ways that compile, from the last commit
set -euo pipefail
packages=$(cd "${1:?name the folder of the packages}" && pwd)
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d /tmp/packages.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
TIMEFORMAT='  %1R s'

# All that the programs may find: git, ssh-keygen and the shell's tools. No GnuPG, Rust, Node or Python.
mkdir bare
for tool in git ssh-keygen sh cat grep sed tr; do ln -s "$(command -v $tool)" bare; done

demo() {
  env -i HOME="$scratch" PATH="$scratch/bare" "$1/skill-patch" demo >demo.txt
  grep -q 'That is all' demo.txt
}

# With no Node on PATH, the demo shows that the programs have taken the place of their launchers.
with_npm() {
  npm install --silent --offline --no-audit --prefix npm "$packages"/*.tgz
  test -d npm/node_modules/skill-patch
  demo npm/node_modules/.bin
  mkdir alone
  npm install --silent --offline --no-audit --prefix alone "$packages"/skill-patch-[a-z]*.tgz
  alone/node_modules/.bin/skill-patch --version >/dev/null
}

with_npm_and_no_scripts() {
  npm install --silent --offline --no-audit --ignore-scripts --prefix launched "$packages"/*.tgz
  launcher=launched/node_modules/skill-patch/bin/skill-patch
  head -n 1 $launcher | grep -q node
  $launcher demo | grep 'That is all' >/dev/null
  if printf 'a\342\200\213b' | $launcher scan - >/dev/null; then exit 1; fi
  rm -r launched/node_modules/skill-patch-*
  if $launcher --version 2>missing.txt; then exit 1; fi
  grep -q 'is not installed' missing.txt
}

with_pip() {
  python/bin/pip install --quiet --disable-pip-version-check --no-index "$packages"/*.whl
  demo python/bin
}

with_the_archive() {
  mkdir archive
  tar -xzf "$packages"/*.tar.gz -C archive --strip-components 1
  demo archive/bin
  archive/install.sh --prefix installed >/dev/null
  "$source/tests/platforms/answers.sh" archive/bin >/dev/null
  cmp {archive,installed}/bin/skill-patch
  grep -q verify installed/share/skill-patch/hooks/github-actions.yml
}

# The teammate has pre-commit and none of our programs, and their unsigned edit is refused.
with_pre_commit() (
  wheel=$(echo "$packages"/*.whl)
  sum=$(shasum -a 256 "$wheel")
  export HOME=$scratch GIT_CONFIG_NOSYSTEM=1
  git init -q project && cd project
  git config user.name Owner && git config user.email owner@example.com
  mkdir -p .claude/skills/demo && echo Signed >.claude/skills/demo/SKILL.md
  ssh-keygen -q -t ed25519 -N '' -f ../owner
  ../archive/bin/skill-patch init --signer ../owner.pub >/dev/null
  sed -e "s|WHEEL_URL|file://$wheel|" -e "s|WHEEL_SHA256.*|${sum%% *}|" \
    "$source/hooks/pre-commit-config.yaml" >.pre-commit-config.yaml
  git add -A && git commit -qm Root

  git clone -q . ../mate && cd ../mate
  git config user.name Mate && git config user.email mate@example.com
  ../python/bin/python -m pre_commit install --hook-type commit-msg >/dev/null
  git commit -qm Work --allow-empty 2>/dev/null
  echo Unsigned >>.claude/skills/demo/SKILL.md
  if git commit -qam Edit 2>refusal.txt; then exit 1; fi
  grep -q unsigned_change refusal.txt
)

with_cargo_from_git() {
  cargo install --quiet --locked --root from-git --git "file://$source" skill-patch
  demo from-git/bin
}

# Nothing is published, so the crates stand in for a registry's copies of each other.
with_the_crates() {
  cargo package --quiet --locked --workspace --no-verify --allow-dirty --manifest-path "$source/Cargo.toml"
  patches=()
  for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
    name=$(basename "${archive%-*}")
    mkdir -p "crates/$name"
    tar -xzf "$archive" -C "crates/$name" --strip-components 1
    [ "$name" = skill-patch ] || patches+=(--config "patch.crates-io.$name.path='$scratch/crates/$name'")
  done
  cargo install --quiet --locked --root from-crates --path crates/skill-patch "${patches[@]}"
  demo from-crates/bin
}

(cd "$packages" && shasum -a 256 --check --quiet SHA256SUMS)
python3 -m venv python
python/bin/pip install --quiet --disable-pip-version-check pre-commit==4.7.0
ways='with_npm with_npm_and_no_scripts with_pip with_the_archive with_pre_commit'
[ "${2:-}" != --source ] || ways="$ways with_cargo_from_git with_the_crates"
export CARGO_TARGET_DIR=$scratch/target
for way in $ways; do
  echo "${way//_/ }"
  time $way
done
