#!/usr/bin/env bash
# Tries the other systems, as far as a Debian machine on x86-64 can. It needs micromamba.
#
#   tests/platforms.sh [arm] [macos] [windows]      default: all three
set -euo pipefail
cd "$(dirname "$0")/.."
source=$PWD tools=$PWD/target/platforms
mkdir -p "$tools/bin"

# The newest Rust on conda-forge that has a library for each of these targets.
rust=1.94.0
targets=({x86_64,aarch64}-unknown-linux-gnu {x86_64,aarch64}-apple-darwin x86_64-pc-windows-msvc)
libraries=("${targets[@]/#/rust-std-}")
from_conda() { micromamba create --quiet --yes --channel conda-forge --prefix "$@"; }
[ -d "$tools/rust" ] || from_conda "$tools/rust" --no-deps rust=$rust "${libraries[@]/%/=$rust}"
[ -d "$tools/zig" ] || from_conda "$tools/zig" zig=0.14.1
./install.sh --deps-only ssh-keygen:openssh-client qemu-aarch64:qemu-user aarch64-linux-gnu-gcc:crossbuild-essential-arm64 \
  wine:wine x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64-win32

# `cross COMMAND TARGET …` is cargo for another system. Nothing is timed, so nothing is optimised.
cross() {
  PATH=$tools/rust/bin:$PATH CARGO_INCREMENTAL=0 CFLAGS="${CFLAGS:-} -O0" \
    cargo "$1" --quiet --locked --target-dir "$tools/build" --target "$2" "${@:3}"
}

# `script FILE LINE` writes a small program.
script() { printf '#!/bin/bash\n%s\n' "$2" >"$1" && chmod +x "$1"; }

# `emulated TARGET ENDING EMULATOR` prints a folder of scripts, each of which starts one program.
emulated() {
  mkdir -p "$tools/$1"
  for file in src/bin/*.rs; do
    name=$(basename "$file" .rs)
    script "$tools/$1/$name" "exec $3 '$tools/build/$1/debug/$name$2' \"\$@\""
  done
  echo "$tools/$1"
}

# `gpgme_from FOLDER LIBRARIES` keeps the build from asking this machine's pkg-config.
gpgme_from() {
  for library in GPGME GPG_ERROR; do
    export "SYSTEM_DEPS_${library}_NO_PKG_CONFIG=1" "SYSTEM_DEPS_${library}_SEARCH_NATIVE=$1" "SYSTEM_DEPS_${library}_LIB=$2"
  done
}

# Debian's GPGME for Arm is unpacked here, so the machine's own packages stay as they are.
get_gpgme_for_arm() (
  mkdir -p "$tools"/debian/{lists/partial,cache} && cd "$tools/debian"
  options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/cache")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" download libgpgme-dev libassuan-dev libgpg-error-dev
  for package in ./*.deb; do dpkg-deb --extract "$package" .; done
)

arm() (
  target=aarch64-unknown-linux-gnu
  [ -d "$tools/debian/usr" ] || get_gpgme_for_arm
  gpgme_from "$tools/debian/usr/lib/aarch64-linux-gnu" 'static=gpgme static=assuan static=gpg-error'
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  cross build $target
  # A program finds the others beside itself, and the system can start those only through a script.
  built=$tools/build/$target/debug programs=$(emulated $target '' 'qemu-aarch64 -L /usr/aarch64-linux-gnu')
  file -b "$built/skill-patch" | grep -q aarch64
  PATH=$programs:$PATH skill-patch demo | tail -n 3 | grep 'That is all'
  MAKER=$programs tests/platforms/answers.sh "$programs"
)

# Zig compiles the libraries' C. Linking would need Apple's frameworks.
macos() (
  gpgme_from "$tools" gpgme
  for processor in aarch64 x86_64; do
    script "$tools/bin/$processor-macos-cc" "exec '$tools/zig/bin/zig' cc \"\${@/#--target=*/-w}\" -target $processor-macos"
    export "CC_${processor}_apple_darwin=$tools/bin/$processor-macos-cc"
    SDKROOT=$tools CRATE_CC_NO_DEFAULTS=1 cross clippy $processor-apple-darwin --workspace --all-targets -- -D warnings
  done
)

# Microsoft's SDK is not to be had, so MinGW compiles the C and gives the runtime. That mixture is
# for this test alone.
windows() (
  target=x86_64-pc-windows-msvc mingw=x86_64-w64-mingw32
  mkdir -p "$tools/windows" && cd "$tools/windows"
  for archive in /usr/"$mingw"/lib/lib*.a; do
    name=${archive##*/lib}
    ln -sf "$archive" "${name%.a}.lib"
  done
  ln -sf mingwex.lib legacy_stdio_definitions.lib
  printf '%s\n' 'LIBRARY vcruntime140.dll' EXPORTS __CxxFrameHandler3 _CxxThrowException >unwinding.def
  $mingw-dlltool --input-def unwinding.def --output-lib unwinding.lib
  $mingw-gcc -c "$source/tests/platforms/runtime.c"
  $mingw-gcc -shared "$source/tests/platforms/random.c" -o bcryptprimitives.dll -ladvapi32
  flags="-L $PWD -C linker=rust-lld"
  for word in -lldmingw /alternatename:__image_base__=__ImageBase "$PWD/runtime.o" unwinding.lib "/usr/$mingw/lib/crt2.o" \
    mingw32.lib mingwex.lib "$($mingw-gcc -print-libgcc-file-name)"; do
    flags="$flags -C link-arg=$word"
  done
  script "$tools/bin/lib" "exec '$tools/zig/bin/zig' lib \"\$@\""
  export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS=$flags CC_x86_64_pc_windows_msvc=$mingw-gcc AR_x86_64_pc_windows_msvc=$tools/bin/lib
  cd "$source"
  cross build $target
  cp "$tools/windows/bcryptprimitives.dll" "$tools/build/$target/debug"

  cargo build --quiet --locked
  export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  trap 'wineserver --kill || :' EXIT
  MAKER=$source/target/debug DRIVE=Z: tests/platforms/answers.sh "$(emulated $target .exe wine)"
)

[ $# -gt 0 ] || set -- arm macos windows
for system; do
  case $system in
    arm) arm ;;
    macos) macos ;;
    windows) windows ;;
    *) echo "error: there is no system called $system; name arm, macos or windows" >&2 && exit 2 ;;
  esac
  echo "$system passes"
done
