# This measures every proposal in shadow beside its live skill, and keeps the differences in the
# artifact shadows.md. It fails if a shadow is worse, or could not be measured. It changes nothing.
#
# Include it beside gitlab-ci.yml, and add a daily pipeline schedule for the default branch. Set
# OPENAI_API_KEY or GEMINI_API_KEY, protected and masked, and SKILL_PATCH_ADAPTER to openai or gemini.
skill-patch-shadow:
  image: rust:1
  inherit:
    default: false
    variables: false
  needs: []
  cache: []
  variables:
    GIT_STRATEGY: clone
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # This runs in another folder, so that no file of the repository can steer it.
    - |
      cd "$(mktemp -d)"
      if [ -n "${SKILL_PATCH_ARCHIVE:-}" ]; then
        curl --fail --silent --show-error --location --output archive --url "$SKILL_PATCH_ARCHIVE" \
          ${SKILL_PATCH_ARCHIVE_TOKEN:+--oauth2-bearer "$SKILL_PATCH_ARCHIVE_TOKEN" -H Accept:application/octet-stream}
        echo "${SKILL_PATCH_SHA256:?}  archive" | sha256sum --check
        tar -xzf archive --strip-components 1
      else
        apt-get update
        apt-get install -y libgpgme-dev
        cargo install --locked --root . --git "${SKILL_PATCH_SOURCE:?}" --rev "${SKILL_PATCH_REV:?}" skill-patch
      fi
      export PATH="$PWD/bin:$PATH"
      cd "$CI_PROJECT_DIR"
    - skill-patch eval --all --markdown --adapter "${SKILL_PATCH_ADAPTER:?}" > shadows.md
  artifacts:
    when: always
    paths:
      - shadows.md
