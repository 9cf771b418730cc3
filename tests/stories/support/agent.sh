# shellcheck shell=sh disable=SC1090
# The agent for every role of the pipeline. It notes the call and its prompt, and goes on with the
# script named after its role. That script has the sprint in $N, the try in $I, and these functions.
set -e
N=${SKILL_PIPELINE_CONTRACT##*-}
I=$SKILL_PIPELINE_ITERATION
role=$SKILL_PIPELINE_ROLE
cat > "$HOME/prompt-$role-$N.$I"
echo "$role $N.$I" >> "$HOME/calls"

work() {
    echo "$1 $I" > "part$N.txt"
    git add "part$N.txt"
    git commit -qm "Part $N, try $I"
}

pass() {
    echo '{"overallResult": "pass", "passed": true, "summary": "It holds."}'
}

fail() {
    printf '{"overallResult": "fail", "passed": false, "summary": "No.", "feedback": "%s", "lesson": "%s"}' "$1" "$1"
}

. "$HOME/$role"
