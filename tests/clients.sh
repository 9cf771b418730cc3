#!/bin/sh
# The full round of real clients: each against every door of the threat model's table.
# They run only in namespaces of their own, against a stand-in for the API.
set -eu
cd "$(dirname "$0")/.."
SKILL_PATCH_CLIENTS=${SKILL_PATCH_CLIENTS:-$PWD/target/clients}
export SKILL_PATCH_CLIENTS

# OpenCode lists a skill's files with ripgrep.
./install.sh --deps-only rg:ripgrep
# OpenCode's install script would start the client outside those namespaces.
npm install --silent --ignore-scripts --prefix "$SKILL_PATCH_CLIENTS" \
  @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 opencode-ai@1.19.5
# Both versions of OpenCode have a command of the same name.
npm install --silent --ignore-scripts --no-bin-links --prefix "$SKILL_PATCH_CLIENTS" @opencode/cli@2.2.5
# This gets all else that a story needs, and runs Claude Code's column.
tests/run.sh clients::table "$@"
PATH=$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin
exec cargo test --locked --features other-clients --test stories -- --test-threads 4 clients::table::others "$@"
