# shellcheck shell=sh
# Prints all that is the user's: the branch, the other refs, the stash, the index and the files.
state() {
    git symbolic-ref HEAD
    git for-each-ref refs/heads refs/stash | grep -v bober/
    git stash list
    git ls-files --stage
    find . -name .git -prune -o -name .bober -prune -o -name .claude -prune -o -type f -exec cksum {} + | sort
}
