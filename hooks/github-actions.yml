# Copy this to .github/workflows/skill-patch.yml on the default branch.
#
# Set these repository variables, which no commit can change:
#   SKILL_PATCH_ARCHIVE  the URL of a release archive of skill-patch for Linux
#   SKILL_PATCH_SHA256   the SHA-256 of that archive
#   SKILL_PATCH_TRUST    the fingerprints of those who signed the root, with commas between
#   SKILL_PATCH_ROOT     optional: the id of the root, which `init` or `migrate` printed
# For a private archive, add the secret SKILL_PATCH_ARCHIVE_TOKEN, which may only read it.
# With no archive it compiles skill-patch, from the git URL in SKILL_PATCH_SOURCE and the full
# commit id in SKILL_PATCH_REV.
#
# In a public repository, allow pull_request_target for this workflow in an Actions policy, since
# GitHub blocks that event there by default.
#
# Then protect the branch with a ruleset that no agent's account can bypass:
#   - Require pull requests, and block force pushes.
#   - Require the check "skill-patch", and either a merge queue or that branches are up to date.
#   - Require a code owner's review of .github/, since a pull request can add a job of the same
#     name. Where the plan offers "Require workflows to pass", name this workflow there too.
name: skill-patch
on:
  # Unlike pull_request, this event runs the default branch's copy of this file, also for forks.
  # That is safe only while no step checks out or runs the files of the pull request.
  pull_request_target:
    # A pull request counts as edited when it is given another target branch.
    types: [opened, reopened, synchronize, edited]
  # A merge queue runs the queued copy of this file, which the review of .github/ has covered.
  merge_group:
  push:
    # Name only protected branches here, since a push runs the pushed copy of this file.
    branches: [main]
permissions:
  contents: read
jobs:
  skill-patch:
    # A runner that is kept between jobs could have been changed by an earlier one.
    runs-on: ubuntu-latest
    env:
      SKILL_PATCH_ARCHIVE: ${{ vars.SKILL_PATCH_ARCHIVE }}
      SKILL_PATCH_SHA256: ${{ vars.SKILL_PATCH_SHA256 }}
      SKILL_PATCH_SOURCE: ${{ vars.SKILL_PATCH_SOURCE }}
      SKILL_PATCH_REV: ${{ vars.SKILL_PATCH_REV }}
      SKILL_PATCH_TRUST: ${{ vars.SKILL_PATCH_TRUST }}
      SKILL_PATCH_ROOT: ${{ vars.SKILL_PATCH_ROOT }}
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      TARGET_BRANCH: ${{ github.event.pull_request.base.ref }}
      QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      TIP: ${{ github.event.pull_request.head.sha || github.sha }}
    steps:
      # This comes before the checkout, so that no file of the repository can steer it.
      # Nothing is cached, because other workflows can write the caches that this one would read.
      - name: Get skill-patch
        env:
          SKILL_PATCH_ARCHIVE_TOKEN: ${{ secrets.SKILL_PATCH_ARCHIVE_TOKEN }}
        run: |
          cd "$(mktemp -d)"
          if [ -n "$SKILL_PATCH_ARCHIVE" ]; then
            curl --fail --silent --show-error --location --output archive --url "$SKILL_PATCH_ARCHIVE" \
              ${SKILL_PATCH_ARCHIVE_TOKEN:+--oauth2-bearer "$SKILL_PATCH_ARCHIVE_TOKEN" -H Accept:application/octet-stream}
            echo "${SKILL_PATCH_SHA256:?}  archive" | sha256sum --check
            tar -xzf archive --strip-components 1
          else
            sudo apt-get update
            sudo apt-get install -y libgpgme-dev
            cargo install --locked --root . --git "${SKILL_PATCH_SOURCE:?}" --rev "${SKILL_PATCH_REV:?}" skill-patch
          fi
          echo "$PWD/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      # A request is judged as merged into its target as that is now, and only its own commits are
      # fetched. A push is judged with all its history. The default branch's bans count in both.
      # The review is posted first, since a request that is not signed yet fails. It decides nothing.
      - name: Verify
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
