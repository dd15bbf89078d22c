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
    passes "$with_sim" "$tactus" run --all-backends -- "${@:2}"
}

assertion() {
  local output
  if output=$("$tactus" run --all-backends -- ./kernels --assert 2>&1); then fail "it went on: $output"; fi
  [[ $output == *"item two objects"* ]] || fail "the assertion is not named: $output"
}

# listing BACKEND:COUNT...: sycl-ls lists each of Tactus's devices once, and can describe them all.
listing() {
  local listed backend expected
  listed=$("$with_sim" "$tactus" run --all-backends -- "$ONEAPI/bin/sycl-ls" --verbose 2>&1)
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

# under VERSION COMMAND...: with that release's SYCL runtime, and Intel's CPU.
under() { LD_LIBRARY_PATH=$RELEASES/$1/lib:$ONEAPI/lib "${@:2}"; }

# served VERSION PROGRAM. By default the simulated GPUs join Intel's adapter, which keeps its device.
served() {
  local listed
  under "$1" passes "$tactus" run --all-backends -- "$2"
  listed=$(ONEAPI_DEVICE_SELECTOR='!level_zero:*' under "$1" "$with_sim" "$tactus" run -- "$2" --list 2>&1)
  echo "$listed"
  [[ $(sort <<<"$listed" | uniq -c | xargs) == "1 cpu on another adapter 4 gpu on Tactus" ]] ||
    fail "the devices are not those"
}

# not_served VERSION PROGRAM: it runs as without Tactus, after one line.
not_served() {
  local plain output mode
  plain=$(under "$1" "$2" 2>&1)
  [[ $plain == *"on another adapter"*$'\nok '* ]] || fail "it fails even without Tactus: $plain"
  for mode in -- --all-backends; do
    output=$(under "$1" "$tactus" run "$mode" "$2" 2>&1) || fail "the exit status is $?: $output"
    [[ $output == "tactus: SYCL runs without Tactus: "*$'older than 2025.3\n'"$plain" ]] ||
      fail "the output is not one line more: $output"
  done
}

"$@"
