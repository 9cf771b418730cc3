#!/bin/sh
# Prints what must go with the built programs: our notices, and each library's own licence files.
set -eu
cd "$(dirname "$0")"
cat LICENSE NOTICES.md

libraries=$(cargo tree --locked --edges normal --prefix none --no-dedupe --format '{p}|{l}|{r}')
echo "$libraries" | grep -v '^skill-patch[ -]' | sort -u | while IFS='|' read -r library licence source; do
  library=${library% (proc-macro)}
  printf '\n======== %s\nLicence: %s\nSource: %s\n' "$library" "$licence" "$source"
  # The search goes below the top, for libraries that bundle C code such as libgit2.
  for folder in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${library% v*}-${library##* v}"; do
    find "$folder" -maxdepth 4 -type f \
      \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \
      -o -ipath '*/licenses/*' \) \
      ! -name '*.rs' -exec printf '\n--------\n' \; -exec cat {} \;
  done
done
