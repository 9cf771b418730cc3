# Copy to .github/workflows/skill-patch.yml, and make the job a required check.
# Set three repository variables, which no commit can change:
#   SKILL_PATCH_SOURCE   the git URL of skill-patch
#   SKILL_PATCH_REV      the commit of it to build
#   SKILL_PATCH_TRUST    the fingerprints that the root of trust lists, with commas between
# A pull request can edit this file, so put it under CODEOWNERS or in a ruleset.
name: skill-patch
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      SOURCE: ${{ vars.SKILL_PATCH_SOURCE }}
      REV: ${{ vars.SKILL_PATCH_REV }}
      TRUST: ${{ vars.SKILL_PATCH_TRUST }}
    steps:
      - run: sudo apt-get update && sudo apt-get install -y libgpgme-dev
      - uses: actions/cache@v4
        with:
          path: ~/skill-patch
          key: skill-patch-${{ vars.SKILL_PATCH_REV }}
      # Before the checkout, so that no file of the repository can steer the build.
      - run: test -x ~/skill-patch/bin/skill-patch || cargo install --locked --root ~/skill-patch --git "$SOURCE" --rev "$REV" skill-patch
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: ~/skill-patch/bin/skill-patch verify --trust "$TRUST"
      # For a pull request, HEAD is its merge into the base branch.
      - if: github.event_name == 'pull_request'
        run: ~/skill-patch/bin/skill-patch verify HEAD^1..HEAD
