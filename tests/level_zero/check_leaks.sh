#!/bin/bash
# Usage: check_leaks.sh PREFIX COMMAND [ARGUMENT...]
# Runs COMMAND under the Level Zero loader in PREFIX, and fails if it leaves any native object but
# its one context. The loader's leak check only prints a table, whatever is in it.
set -uo pipefail

output=$(LD_LIBRARY_PATH=$1/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
  ZE_ENABLE_PARAMETER_VALIDATION=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1 "${@:2}" 2>&1)
status=$?
printf '%s\n' "$output"
((status == 0)) || exit "$status"

if ! grep -qE 'zeContextCreate = [1-9]' <<<"$output"; then
  echo "check_leaks: the loader's leak check saw no context: is there a loader in $1/lib?" >&2
  exit 1
fi
leaks=$(grep 'LEAK' <<<"$output" | grep -v 'zeContextDestroy.*LEAK = 1$')
if [[ $leaks ]]; then
  printf 'check_leaks: native objects were leaked:\n%s\n' "$leaks" >&2
  exit 1
fi
