# shellcheck shell=sh disable=SC1091
# The user checks that all is as they left it, then edits, stashes, switches, commits and stages.
(
    cd "$HOME/project" || exit
    . "$HOME/state"
    state | diff "$HOME/left" - >> "$HOME/damage" || true
    n=$(($(cat "$HOME/round") + 1))
    echo $n > "$HOME/round"

    echo "stashed $n" >> notes.txt
    git stash -q
    if [ $((n % 2)) = 0 ]; then git switch -q main; else git switch -qc topic-$n; fi
    echo "committed $n" >> notes.txt
    git commit -qm "Mine $n" notes.txt
    echo $n > staged-$n.md
    git add staged-$n.md
    echo "edited $n" >> notes.txt
    echo $n > diary-$n.md
    state > "$HOME/left"
)
