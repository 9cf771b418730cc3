# This brings what the sources have signed, and opens a merge request whose description is the
# review. It holds no key. Merging that request starts the wait of each new text, and a later
# request makes it live.
#
# Include it beside gitlab-ci.yml, and add a daily pipeline schedule for the default branch. Set
# SKILL_PATCH_TOKEN, a protected and masked access token with the scope api. It must also be able to
# read any private source on this host.
skill-patch-update:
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
    # One source that cannot be fetched fails the job, after the others have gone ahead. The token
    # goes to this host alone, and the review is too long for a push option.
    - |
      git config user.name skill-patch
      git config user.email skill-patch@localhost
      sign_in='!f() { echo username=skill-patch; echo "password=$SKILL_PATCH_TOKEN"; }; f'
      git config "credential.$CI_SERVER_URL.helper" ""
      git config --add "credential.$CI_SERVER_URL.helper" "$sign_in"
      branch=skill-patch/update
      review=$(mktemp)
      status=0
      skill-patch update --commit --markdown > "$review" || status=$?
      if [ "$(git rev-parse HEAD)" != "$CI_COMMIT_SHA" ]; then
        git push --force "$CI_PROJECT_URL" "HEAD:refs/heads/$branch"
        requests="$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests"
        api() { curl --fail --silent --show-error --oauth2-bearer "$SKILL_PATCH_TOKEN" "$@"; }
        listed=$(api "$requests?state=opened&source_branch=$branch&scope=created_by_me&view=simple")
        open=$(printf %s "$listed" | sed -n 's/^\[{"id":[0-9]*,"iid":\([0-9]*\).*/\1/p')
        if [ -z "$open" ]; then
          api --output /dev/null --data-urlencode "description@$review" --data-urlencode "title=Update skills" \
            --data-urlencode "source_branch=$branch" --data-urlencode "target_branch=$CI_DEFAULT_BRANCH" "$requests"
        else
          api --output /dev/null --request PUT --data-urlencode "description@$review" "$requests/$open"
        fi
      fi
      exit "$status"
