# This measures every proposal in shadow beside its live skill, and puts the differences in the
# job's summary. It fails if a shadow is worse, or could not be measured. It changes nothing.
#
# Copy it to .github/workflows/skill-patch-shadow.yml, and name a release in the
# same variables as for github-actions.yml. Add the secret OPENAI_API_KEY or GEMINI_API_KEY, and
# set the variable SKILL_PATCH_ADAPTER to openai or gemini. It holds that key, so it never runs for
# a pull request.
name: skill-patch shadow
on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: skill-patch-shadow
jobs:
  shadow:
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
          persist-credentials: false
      - name: Measure the shadows
        env:
          SKILL_PATCH_ADAPTER: ${{ vars.SKILL_PATCH_ADAPTER }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: |
          skill-patch eval --all --markdown --adapter "${SKILL_PATCH_ADAPTER:?}" >> "$GITHUB_STEP_SUMMARY"
