# This promotes each proposal whose wait is over, and opens a merge request for that. It holds no
# key: the signatures are in the repository, and the job "skill-patch" judges the request like any
# other.
#
# Include it beside gitlab-ci.yml, and add a daily pipeline schedule for the default branch. Set
# SKILL_PATCH_TOKEN, a protected and masked project access token with the scope write_repository.
skill-patch-promote:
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
    # One proposal that cannot be promoted fails the job, after the others have gone ahead.
    - |
      git config user.name skill-patch
      git config user.email skill-patch@localhost
      status=0
      skill-patch promote --ready --commit || status=$?
      if [ "$(git rev-parse HEAD)" != "$CI_COMMIT_SHA" ]; then
        sign_in='!f() { echo username=skill-patch; echo "password=$SKILL_PATCH_TOKEN"; }; f'
        git -c credential.helper= -c credential.helper="$sign_in" push --force \
          -o merge_request.create -o merge_request.title="Promote skills" \
          "$CI_PROJECT_URL" HEAD:refs/heads/skill-patch/promote
      fi
      exit "$status"
