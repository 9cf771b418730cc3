#!/bin/sh
# Gets what the tests need, and runs them. Arguments go to the test runner: tests/run.sh threats::links
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin

if [ "$(uname)" = Linux ]; then
  ./install.sh --deps-only faketime:faketime python3:python3 strace:strace ip:iproute2 ps:procps script:bsdutils npm:npm \
    git-lfs:git-lfs ssh-keygen:openssh-client less:less openssl:openssl jq:jq curl:curl shasum:perl tmux:tmux
  [ -z "${SKILL_PATCH_PROGRAMS:-}" ] || ./install.sh --deps-only qemu-x86_64:qemu-user
  # The real Claude Code client. The tests run it only in namespaces of its own, against a stand-in for the API.
  client=2.1.358
  grep -qs "\"version\": \"$client\"" target/client/node_modules/@anthropic-ai/claude-code/package.json ||
    npm install --silent --ignore-scripts --prefix target/client "@anthropic-ai/claude-code@$client" ||
    echo "warning: npm could not install the client" >&2
else
  ./install.sh --deps-only faketime:libfaketime jq:jq
fi

# Real hook managers and formatters.
from_npm='husky@9.1.7 lefthook@2.3.3 prettier@3.10.3 markdownlint-cli@0.48.0 markdownlint-cli2@0.24.2'
from_pypi='pre-commit==4.7.0 pre-commit-hooks==6.0.0 prek==0.6.2'
python3 -c 'import ensurepip' 2>/dev/null || ./install.sh --deps-only ensurepip:python3-venv
# shellcheck disable=SC2086 # lists of packages
grep -qsxF "$from_npm $from_pypi" target/tools/installed || {
  npm install --silent --ignore-scripts --prefix target/tools $from_npm &&
    python3 -m venv target/tools/python &&
    target/tools/python/bin/pip install --quiet --disable-pip-version-check $from_pypi &&
    echo "$from_npm $from_pypi" >target/tools/installed
} || echo "warning: the hook managers and formatters could not be installed" >&2

# Where a user has this folder, gpg takes the agent in it for that of every home. It is the developer's own.
private=
[ ! -d "/run/user/$(id -u)" ] || private='bwrap --dev-bind / / --tmpfs /run/user'

# Most stories wait for git, gpg or the client, so more run at once than there are cores.
# shellcheck disable=SC2086 # a command with its options
exec $private cargo test --locked --workspace --no-fail-fast --lib --test '*' -- --test-threads 4 "$@"
