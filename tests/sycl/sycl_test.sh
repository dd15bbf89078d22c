#!/bin/bash
# Usage: sycl_test.sh FUNCTION [ARGUMENT...], in the folder of the SYCL programs.
# Needs TACTUS_BUILD_DIR and ONEAPI.
set -euo pipefail
with_sim=$(dirname "$0")/../../scripts/with-sim
tactus=$TACTUS_BUILD_DIR/bin/tactus
plugin=$TACTUS_BUILD_DIR/lib/tactus/ur/libur_adapter_opencl.so.0
intel=$ONEAPI/lib/libur_adapter
unset ONEAPI_DEVICE_SELECTOR

fail() {
  echo "sycl_test: $*" >&2
  exit 1
}

# The program must pass on a device of Tactus, and skip nothing that Tactus should offer.
passes() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  echo "$output"
  ((status == 0)) || fail "the exit status is $status"
  [[ $output == *", on Tactus"* ]] || fail "it ran on another adapter"
  [[ $output != *"skipped: device lacks"* ]] || fail "it skipped something"
  [[ $output != *"sim: misuse"* ]] || fail "the driver was misused"
}

alone() { UR_ADAPTERS_FORCE_LOAD=$plugin passes "$@"; }

beside_intel() {
  UR_ADAPTERS_FORCE_LOAD=$plugin,${intel}_opencl.so.0,${intel}_level_zero.so.0 passes "$@"
}

# On both simulated devices of a backend, beside the CPU. Their clocks are 30 days old and drift.
simulated() {
  ONEAPI_DEVICE_SELECTOR="$1:*;opencl:cpu" TACTUS_SIM_CLOCK_AGE_S=2592000 TACTUS_SIM_DRIFT_PPM=100 \
    passes "$with_sim" "$tactus" run -- "${@:2}"
}

assertion() {
  local output
  if output=$("$tactus" run -- ./kernels --assert 2>&1); then fail "it went on: $output"; fi
  [[ $output == *"item two objects"* ]] || fail "the assertion is not named: $output"
}

# listing BACKEND:COUNT...: sycl-ls lists each of Tactus's devices once, and can describe them all.
listing() {
  local listed backend expected
  listed=$("$with_sim" "$tactus" run -- "$ONEAPI/bin/sycl-ls" --verbose 2>&1)
  echo "$listed"
  [[ $listed != *[Ee]xception* && $listed != *UR_RESULT_ERROR* ]] || fail "a query failed"
  for backend; do
    expected=${backend#*:} backend=${backend%:*}
    [[ $(grep -c "^\[$backend:.pu\]" <<<"$listed") == "$expected" ]] ||
      fail "there should be $expected $backend devices"
  done
}

# A driver that does not start costs only its own devices, and the log says why.
broken_driver() {
  local output
  output=$(TACTUS_SIM_FAIL=cuInit TACTUS_UR_LOG=1 listing cuda:0 level_zero:2 opencl:1) || exit
  [[ $output == *"tactus: cuda: unavailable: "*cuInit* ]] || fail "no reason is given: $output"
}

"$@"
