#!/bin/sh
# Plays random teams against the gate: tests/game.sh [GAMES [FIRST_SEED]]
set -eu
cd "$(dirname "$0")/.."
GAMES=${1:-100000} FIRST_SEED=${2:-0} exec cargo test --locked --profile game --package skill-patch-gate --test gate game::
