# Checks what merging a pull request would give, or a push with its history. docs/teams.md shows a
# workflow that uses it, and the settings that make its check proof.
name: skill-patch verify
description: Check that the Owner signed every change to a skill
inputs:
  archive:
    description: The URL of a release archive of skill-patch, for the runner's platform
    required: true
  token:
    description: A token that may read that archive, if it is private
    required: false
  sha256:
    description: The SHA-256 of that archive, which pins it
    required: true
  trust:
    description: The fingerprints of those who signed the root, with commas between
    required: true
  root:
    description: The id of the root, which `init` or `migrate` printed
    required: false
runs:
  using: composite
  steps:
    - name: Get the verifier
      shell: bash
      env:
        SKILL_PATCH_ARCHIVE: ${{ inputs.archive }}
        SKILL_PATCH_ARCHIVE_TOKEN: ${{ inputs.token }}
        SKILL_PATCH_SHA256: ${{ inputs.sha256 }}
      run: |
        cd "$(mktemp -d "$RUNNER_TEMP/skill-patch.XXXXXX")"
        curl --fail --silent --show-error --location --output archive --url "${SKILL_PATCH_ARCHIVE:?}" \
          ${SKILL_PATCH_ARCHIVE_TOKEN:+--oauth2-bearer "$SKILL_PATCH_ARCHIVE_TOKEN" -H Accept:application/octet-stream}
        echo "${SKILL_PATCH_SHA256:?}  archive" | shasum --algorithm 256 --check
        tar -xzf archive --strip-components 1
        echo "$PWD/bin" >> "$GITHUB_PATH"
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
    - name: Verify
      shell: bash
      env:
        SKILL_PATCH_TRUST: ${{ inputs.trust }}
        SKILL_PATCH_ROOT: ${{ inputs.root }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        TARGET_BRANCH: ${{ github.event.pull_request.base.ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        TIP: ${{ github.event.pull_request.head.sha || github.sha }}
      # A request is judged as merged into its target as that is now, and only its own commits are
      # fetched. A push is judged with all its history. The default branch's bans count in both.
      # The review is posted first, since a request that is not signed yet fails. It decides nothing.
      run: |
        fetch() { git fetch --no-tags --no-recurse-submodules "$@"; }
        shallow=$(git rev-parse --git-path shallow)
        depth=$(if [ -s "$shallow" ]; then echo --depth=1; fi)
        fetch ${depth:+"$depth"} origin "+refs/heads/${DEFAULT_BRANCH:?}:refs/remotes/origin/$DEFAULT_BRANCH" "$TIP"
        git remote set-head origin "$DEFAULT_BRANCH"
        range=$TIP
        if [ -n "$TARGET_BRANCH$QUEUE_BASE" ]; then
          fetch ${depth:+"$depth"} origin "${QUEUE_BASE:-refs/heads/$TARGET_BRANCH}"
          base=$(git rev-parse FETCH_HEAD)
          range=$base...$TIP
          for more in 50 1000 1000000000; do
            if [ -s "$shallow" ] && git rev-list "$base..$TIP" | grep -Ff "$shallow" > /dev/null; then
              fetch --deepen "$more" origin "$base" "$TIP"
            fi
          done
          skill-patch show "$range" --markdown >> "$GITHUB_STEP_SUMMARY" || true
        elif [ -s "$shallow" ]; then
          fetch --unshallow origin "$TIP"
        fi
        skill-patch verify --strict --trust "${SKILL_PATCH_TRUST:?}" \
          ${SKILL_PATCH_ROOT:+--root "$SKILL_PATCH_ROOT"} "$range"
