# Once a day, this promotes each proposal whose wait is over, and opens a pull request for that.
# It holds no key: the signatures are in the repository, and the check "skill-patch" judges the
# request like any other.
#
# Copy it to .github/workflows/skill-patch-promote.yml, and name a release in the
# same variables as for github-actions.yml. Add the secret SKILL_PATCH_TOKEN, a token that may push
# a branch and open a pull request. One that is opened with the job's own token starts no checks.
name: skill-patch promote
on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: skill-patch-promote
jobs:
  promote:
    runs-on: ubuntu-latest
    env:
      SKILL_PATCH_ARCHIVE: ${{ vars.SKILL_PATCH_ARCHIVE }}
      SKILL_PATCH_SHA256: ${{ vars.SKILL_PATCH_SHA256 }}
      SKILL_PATCH_SOURCE: ${{ vars.SKILL_PATCH_SOURCE }}
      SKILL_PATCH_REV: ${{ vars.SKILL_PATCH_REV }}
    steps:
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
        with:
          fetch-depth: 0
          token: ${{ secrets.SKILL_PATCH_TOKEN }}
      # One proposal that cannot be promoted fails the job, after the others have gone ahead.
      - name: Promote what is ready
        env:
          GH_TOKEN: ${{ secrets.SKILL_PATCH_TOKEN }}
        run: |
          git config user.name skill-patch
          git config user.email skill-patch@localhost
          start=$(git rev-parse HEAD)
          branch=skill-patch/promote
          status=0
          skill-patch promote --ready --commit || status=$?
          if [ "$(git rev-parse HEAD)" != "$start" ]; then
            git push --force origin "HEAD:refs/heads/$branch"
            if [ -z "$(gh pr list --head "$branch" --json number --jq '.[].number')" ]; then
              gh pr create --head "$branch" --title "Promote skills" --body "Their wait is over."
            fi
          fi
          exit "$status"
