#!/bin/sh
# Breaks the ledger and the gate in every way that cargo-mutants knows, and lists the breaks that no test notices.
# Arguments go to cargo-mutants: tests/mutants.sh --re units.rs
set -eu
cd "$(dirname "$0")/.."
cargo mutants --version >/dev/null 2>&1 || cargo install --locked cargo-mutants
# Each mutant costs a run of the tests, so each run plays only a few games.
export GAMES="${GAMES:-3}" RUST_BACKTRACE=0
exec cargo mutants --package skill-patch-ledger --package skill-patch-gate --test-package skill-patch-gate \
  --jobs 2 --output target "$@"
