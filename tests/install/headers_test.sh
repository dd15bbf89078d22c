#!/bin/bash
# Each public header compiles alone, and twice over, as strict C99 and as strict C++17.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"

compilers=(cc)
if command -v clang >/dev/null; then compilers+=(clang); fi
for header in "$root"/include/tactus/*.h; do
  printf '#include <tactus/%s>\n' "${header##*/}" "${header##*/}" >unit
  for compiler in "${compilers[@]}"; do
    for standard in c99 c++17; do
      "$compiler" -x "${standard%??}" -std=$standard -pedantic -Wall -Wextra -Wconversion -Wshadow \
        -Wundef -Werror -fsyntax-only -I "$root/include" unit
    done
  done
done
