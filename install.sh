#!/bin/sh
# Installs skill-patch. In a release archive it copies the programs. In the source it first builds
# them, after getting or naming whatever is missing.
set -eu

usage() {
  cat <<'USAGE'
usage: ./install.sh [--prefix DIR] [--demo] [--init]
       ./install.sh --package DIR

  --prefix DIR   install into DIR/bin (default: $PREFIX; or /usr/local for root, and ~/.local for others)
  --demo         then tell the whole story in a throwaway repository
  --init         then run `skill-patch init` in the current folder
  --package DIR  install nothing, and write a release archive, an npm package and a wheel into DIR
  --deps-only    only get what the build needs; further arguments name more packages, as COMMAND:PACKAGE
USAGE
}

fail() {
  printf 'error: %s\nhelp: %s\n' "$1" "$2" >&2
  exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

if [ "$(id -u)" = 0 ]; then prefix=${PREFIX:-/usr/local}; else prefix=${PREFIX:-$HOME/.local}; fi
demo=false init=false deps_only=false packages='' extra=''
while [ $# -gt 0 ]; do
  case $1 in
    --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder" "./install.sh --prefix ~/.local"; prefix=$2; shift ;;
    --prefix=*) prefix=${1#*=} ;;
    --package) [ -n "${2:-}" ] || fail "--package needs a folder" "./install.sh --package packages"; packages=$2; shift ;;
    --package=?*) packages=${1#*=} ;;
    --demo) demo=true ;;
    --init) init=true ;;
    --deps-only) deps_only=true; shift; extra=$*; break ;;
    -h | --help) usage; exit 0 ;;
    *) fail "unknown argument $1" "./install.sh --help" ;;
  esac
  shift
done

exe='' sandbox=''
case $(uname) in
  Linux) sandbox=bwrap:bubblewrap ;;
  MINGW* | MSYS*) exe=.exe ;;
esac

get_packages() {
  # Git for Windows brings gpg, and Rust's installer the compiler.
  [ -z "$exe" ] || return 0
  missing=
  if has brew; then gpgme=gpgme compiler=; else gpgme=libgpgme-dev compiler=cc:build-essential; fi
  for pair in git:git gpg:gnupg gpg-agent:gnupg pkg-config:pkg-config $compiler $sandbox $extra; do
    has "${pair%:*}" || missing="$missing ${pair#*:}"
  done
  pkg-config --exists gpgme 2>/dev/null || missing="$missing $gpgme"
  [ -n "$missing" ] || return 0
  echo "Installing:$missing"
  # shellcheck disable=SC2086 # a list of package names
  if has brew; then
    brew install $missing
  elif has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq && $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing
  else
    false
  fi || fail "these are missing:$missing" "install them (Debian: apt-get install$missing; macOS: get https://brew.sh), then run this again"
}

check_rust() {
  has cargo || PATH=$PATH:$HOME/.cargo/bin
  wanted=$(sed -n 's/^rust-version = "1\.\(.*\)"/\1/p' "$source/Cargo.toml")
  found=$(cargo --version 2>/dev/null | sed -n 's/^cargo 1\.\([0-9]*\).*/\1/p')
  [ "${found:-0}" -ge "$wanted" ] || fail "Rust 1.$wanted or later is missing" "get it from https://rustup.rs, or run: rustup update"
}

# `static_form LIBRARY PACKAGE` prints the folder that has the library's archive, if one has.
static_form() {
  for folder in "$(pkg-config --variable=libdir "$2" 2>/dev/null)" "$(dirname "$(cc -print-file-name="lib$1.a")")"; do
    if [ -f "$folder/lib$1.a" ]; then echo "$folder"; return; fi
  done
  false
}

# With GPGME and zlib linked in, the programs also run on a machine that lacks those.
link_libraries_in() {
  export LIBZ_SYS_STATIC=1
  folders=$(static_form gpgme gpgme):$(static_form assuan libassuan):$(static_form gpg-error gpg-error) || return 0
  case :$folders in *::*) return 0 ;; esac
  export SYSTEM_DEPS_GPGME_NO_PKG_CONFIG=1 SYSTEM_DEPS_GPG_ERROR_NO_PKG_CONFIG=1
  export SYSTEM_DEPS_GPGME_SEARCH_NATIVE="$folders" SYSTEM_DEPS_GPG_ERROR_SEARCH_NATIVE="$folders"
  export SYSTEM_DEPS_GPGME_LIB='static=gpgme static=assuan static=gpg-error' SYSTEM_DEPS_GPG_ERROR_LIB=static=gpg-error
}

build() (
  if [ -z "$exe${SKILL_PATCH_LINK_SHARED:-}" ]; then
    link_libraries_in
    if [ "$(uname)" = Linux ] && static_form c libc >/dev/null; then
      export RUSTC_WORKSPACE_WRAPPER="$source/packaging/static-hooks.sh"
    fi
  fi
  cargo build --release --locked --manifest-path "$source/Cargo.toml" --target-dir "$target"
)

# Builds the programs, and lays them out in a folder as a release archive has them.
build_into() {
  target=${CARGO_TARGET_DIR:-$source/target}
  build
  mkdir -p "$1/bin" "$1/share/man/man1" "$1/share/doc/skill-patch" "$1/share/skill-patch/hooks"
  cp "$source"/hooks/*.y*ml "$1/share/skill-patch/hooks/"
  for program in "$source"/src/bin/*.rs; do
    cp "$target/release/$(basename "$program" .rs)$exe" "$1/bin/"
  done
  "$1/bin/skill-patch" man >"$1/share/man/man1/skill-patch.1"
  "$source/notices.sh" >"$1/share/doc/skill-patch/NOTICES.txt"
}

# A hook may start at any moment, so each file takes its place in one step.
install_from() {
  for file in "$1"/bin/* "$1"/share/*/*/*; do
    place=$prefix/${file#"$1"/}
    if [ -x "$file" ]; then mode=755; else mode=644; fi
    { mkdir -p "${place%/*}" && install -m $mode "$file" "$place.new" && mv -f "$place.new" "$place"; } ||
      fail "cannot write to $prefix" "choose another: ./install.sh --prefix ~/.local"
  done
}

source=$(CDPATH='' cd "$(dirname "$0")" && pwd)
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
if [ -f "$source/Cargo.toml" ]; then
  [ -z "$packages" ] || extra=python3:python3
  get_packages
  check_rust
  if $deps_only; then exit 0; fi
  [ -z "$packages" ] || mkdir -p -- "$packages" || fail "cannot write to $packages" "choose another folder"
  built=$(mktemp -d)
  trap 'rm -rf "$built"' EXIT
  build_into "$built"
elif $deps_only || [ -n "$packages" ] || [ ! -d "$source/bin" ]; then
  fail "$source does not hold the source of skill-patch" "run the install.sh of a checkout"
else
  built=$source
fi

if [ -n "$packages" ]; then
  "$(command -v python3 || echo python)" "$source/packaging/pack.py" "$built" "$packages"
  exit
fi
install_from "$built"
echo "Installed into $prefix/bin."
case :$PATH: in
  *:"$prefix/bin":*) ;;
  *) echo "Add it to your PATH: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac
if $demo; then "$prefix/bin/skill-patch" demo; fi
if $init; then "$prefix/bin/skill-patch" init; fi
