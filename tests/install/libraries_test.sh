#!/bin/bash
# Usage: libraries_test.sh BUILD_FOLDER BACKEND...
# The loader and the adapters link only the C library, and export only what the headers declare.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"

# check_library FILE SYMBOLS
check_library() {
  local needed
  needed=$(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
  [[ $needed == *libc.so.6* ]] || fail "cannot read what $1 links to"
  # glibc has its dynamic linker apart, and before 2.34 also its threads and dlopen.
  if grep -vE '^(libc|libdl|libpthread|ld-linux.*)\.so' <<<"$needed"; then fail "$1 links to that"; fi
  nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort |
    diff - <(sort <<<"$2") || fail "$1 exports too much (<) or too little (>)"
}

check_library "$build/lib/libtactus.so" \
  "$(sed -n 's/^TAC_API [^(]*\(\<tac_[a-z_]*\)(.*/\1/p' "$root/include/tactus/tactus.h")"
for backend in "${@:2}"; do
  check_library "$build/lib/libtactus_adapter_$backend.so" tac_adapter_handshake
done
