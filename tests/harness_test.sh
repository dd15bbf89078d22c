#!/bin/bash
# Usage: harness_test.sh HARNESS_SAMPLE
# Judges the harness from outside: a broken one could not be trusted to report its own failure.
set -u
sample=$1

fail() {
  printf '%s\n%s\n' "$1" "$output"
  exit 1
}

# expect CASE EXIT_STATUS TEXT...
expect() {
  output=$("$sample" --gtest_filter="sample.$1" --gtest_output=xml:/dev/stdout 2>&1)
  [[ $? == "$2" ]] || fail "$1: the exit status is not $2"
  [[ $output != *unreachable* ]] || fail "$1: it ran past its end"
  for text in "${@:3}"; do
    [[ $output == *"$text"* ]] || fail "$1: the output lacks '$text'"
  done
}

expect passes 0 '[  PASSED  ] 1 test' '<testcase name="passes"'
expect checks_go_on 1 'harness_sample.c:' 'left: -9223372036854775808' \
  'right: 18446744073709551615' '1 != 1' '2 <= 1' '1 < 1' 'to be "tact"' 'contain "needle"' \
  '!test_has_failed()' '<failure'
expect require_in_helper 1 'pointer != NULL'
expect require_on_thread 1 'pointer != NULL' 'the case went on'
expect skips 0 '[  SKIPPED ] 1 test' 'needs 2 devices'
expect registered/host_0 1 'context is mine'
