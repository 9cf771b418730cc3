# Once a day, this brings what the sources have signed, and opens a pull request whose description is
# the review. It holds no key. Merging that request starts the wait of each new text, and a later
# request makes it live.
#
# Copy it to .github/workflows/skill-patch-update.yml, and name a release in the
# same variables as for github-actions.yml. Add the secret SKILL_PATCH_TOKEN, a token that may push
# a branch and open a pull request. It must also be able to read any private source on this host.
name: skill-patch update
on:
  schedule:
    - cron: "43 6 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: skill-patch-update
jobs:
  update:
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
      # One source that cannot be fetched fails the job, after the others have gone ahead.
      - name: Update from the sources
        env:
          GH_TOKEN: ${{ secrets.SKILL_PATCH_TOKEN }}
        run: |
          git config user.name skill-patch
          git config user.email skill-patch@localhost
          start=$(git rev-parse HEAD)
          branch=skill-patch/update
          review=$(mktemp)
          status=0
          skill-patch update --commit --markdown > "$review" || status=$?
          if [ "$(git rev-parse HEAD)" != "$start" ]; then
            git push --force origin "HEAD:refs/heads/$branch"
            open=$(gh pr list --head "$branch" --json number,isCrossRepository \
              --jq 'map(select(.isCrossRepository | not))[0].number // empty')
            if [ -z "$open" ]; then
              gh pr create --head "$branch" --title "Update skills" --body-file "$review"
            else
              gh pr edit "$open" --body-file "$review"
            fi
          fi
          exit "$status"
