# Keep this file in a project that agents cannot write to. Enforce it with a pipeline execution
# policy, or name it as the "CI/CD configuration file": gitlab-ci.yml@group/project. It is no proof
# if it includes the repository's own .gitlab-ci.yml, or is included there, since a merge request
# can then override the job.
#
# Set these CI/CD variables, and leave them unprotected so that merge requests can read them:
#   SKILL_PATCH_ARCHIVE  the URL of a release archive of skill-patch for Linux
#   SKILL_PATCH_SHA256   the SHA-256 of that archive
#   SKILL_PATCH_TRUST    the fingerprints of those who signed the root, with commas between
#   SKILL_PATCH_ROOT     optional: the id of the root, which `init` or `migrate` printed
# For a private archive, add SKILL_PATCH_ARCHIVE_TOKEN, a masked token that may only read it.
# With no archive it compiles skill-patch, from the git URL in SKILL_PATCH_SOURCE and the full
# commit id in SKILL_PATCH_REV.
#
# Then, in the project's settings:
#   - Protect the branch against direct and forced pushes.
#   - Require that pipelines succeed, and do not count skipped ones as successful.
#   - Merge by fast-forward, with semi-linear history or by a merge train, so that the target
#     cannot move unjudged.
#   - Allow no one to use pipeline variables, which would override those above.
#
# A fork's pipeline runs in the fork, under its owner's control. Before you merge from a fork, run
# the pipeline in this project, from the merge request's Pipelines tab.
skill-patch:
  # A policy's job is sure to run only in this reserved stage, since a merge request can drop any
  # other. Only a policy has it: as the "CI/CD configuration file", write `test` here.
  stage: .pipeline-policy-pre
  # Use a runner that starts a new container for each job.
  image: rust:1
  # The job takes no default, variable, artifact or cache from the rest of the pipeline.
  inherit:
    default: false
    variables: false
  needs: []
  cache: []
  variables:
    GIT_STRATEGY: clone
    GIT_DEPTH: "1"
    GIT_SUBMODULE_STRATEGY: none
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # GitLab has no summary of a job, so the merge request links to the review.
  artifacts:
    expose_as: Review of skills
    paths: [skill-review.html]
    when: always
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
    # A request is judged as merged into its target as that is now, and only its own commits are
    # fetched. A push is judged with all its history. The default branch's bans count in both.
    # Branches come from the target's own project, since origin may be a fork.
    - |
      sign_in='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
      fetch() { git -c credential.helper="$sign_in" fetch --no-tags --no-recurse-submodules "$@"; }
      project=${CI_MERGE_REQUEST_PROJECT_URL:-origin}
      shallow=$(git rev-parse --git-path shallow)
      depth=$(if [ -s "$shallow" ]; then echo --depth=1; fi)
      fetch ${depth:+"$depth"} "$project" "+refs/heads/${CI_DEFAULT_BRANCH:?}:refs/remotes/origin/$CI_DEFAULT_BRANCH"
      git remote set-head origin "$CI_DEFAULT_BRANCH"
      range=$CI_COMMIT_SHA
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        fetch ${depth:+"$depth"} "$project" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        base=$(git rev-parse FETCH_HEAD)
        range=$base...$CI_COMMIT_SHA
        for more in 50 1000 1000000000; do
          if [ -s "$shallow" ] && git rev-list "$base..$CI_COMMIT_SHA" | grep -Ff "$shallow" > /dev/null; then
            fetch --deepen "$more" origin "$CI_COMMIT_SHA"
            fetch --deepen "$more" "$project" "$base"
          fi
        done
        # The request could have put a link where the review goes. The review decides nothing.
        rm -rf skill-review.html
        skill-patch show "$range" --html > skill-review.html || true
      elif [ -s "$shallow" ]; then
        fetch --unshallow origin "$CI_COMMIT_SHA"
      fi
    - skill-patch verify --strict --trust "${SKILL_PATCH_TRUST:?}" ${SKILL_PATCH_ROOT:+--root "$SKILL_PATCH_ROOT"} "$range"
