#!/bin/bash
# Usage: cts_program_test.sh TACTUS_CTS
# Checks that the conformance suite does not pass for want of a device.
set -euo pipefail
cts=$1

# expect STATUS TEXT SELECTOR FILTER
expect() {
  local output status=0
  output=$(TACTUS_DEVICE_SELECTOR=$3 "$cts" --gtest_filter="$4" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] && return
  echo "With the selector '$3', expected status $1 and '$2'; got status $status and:"
  echo "$output"
  exit 1
}

expect 0 "OK ] devices.describe_themselves/host_0" "host:*" "devices.describe_themselves/*"
expect 1 "FAILED  ] selection.has_devices" "host:4321" "*"
expect 1 "no device matches 'cuda:4321'" "host:*;cuda:4321" "devices.describe_themselves/*"
expect 1 "no device matches '!*:*'" '!*:*' "*"
expect 2 "did you mean 'hip:*'" "hip" "*"
TACTUS_CTS_SEED=soon expect 1 "TACTUS_CTS_SEED is 'soon'" "host:*" "random_programs.*"
