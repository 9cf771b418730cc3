#!/bin/sh
# `install.sh` has cargo call the compiler through this script, since cargo has no flags for one program.
#
# A hook's ordinary call is little more than its start. So the hooks take in the C library, and have
# a fixed address, which saves the relocations. A random one would guard against nobody in the sentinel,
# since whoever writes its input can already run any command. The git hook also runs on servers, and keeps it.
case " $* " in
  *" --crate-name skill_patch_sentinel "*" --crate-type bin "*) exec "$@" -C target-feature=+crt-static -C relocation-model=static ;;
  *" --crate-name skill_patch_git_hook "*) exec "$@" -C target-feature=+crt-static ;;
  *) exec "$@" ;;
esac
