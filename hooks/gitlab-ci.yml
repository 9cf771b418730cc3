# Include from a project that agents cannot write to, and require pipelines to succeed.
# Set three CI/CD variables in the project's settings:
#   SKILL_PATCH_SOURCE   the git URL of skill-patch
#   SKILL_PATCH_REV      the commit of it to build
#   SKILL_PATCH_TRUST    the fingerprints that the root of trust lists, with commas between
skill-patch:
  image: rust:1
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - apt-get update && apt-get install -y gnupg libgpgme-dev
    # From another folder, so that no file of the repository can steer the build.
    - (cd / && cargo install --locked --git "$SKILL_PATCH_SOURCE" --rev "$SKILL_PATCH_REV" skill-patch)
    - skill-patch verify --trust "$SKILL_PATCH_TRUST"
    - if [ -n "$CI_MERGE_REQUEST_DIFF_BASE_SHA" ]; then skill-patch verify "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD"; fi
