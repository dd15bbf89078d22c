#!/bin/bash
# Usage: adapters_test.sh BUILD_FOLDER BACKEND...
# Each adapter builds alone against an installed Tactus, and installs where the loader finds it.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
install_and_move
find "$prefix" -name 'libtactus_adapter_*.so' -delete
# Without include/, so that only the installed headers can be used.
cp -r "$root/adapters" "$root/cmake" .
mapfile -t headers < <(sed -n 's/^TACTUS_.*_INCLUDE_DIR:/-D&/p' "$build/CMakeCache.txt")

for backend in "${@:2}"; do
  build_project "adapters/$backend" "$backend" all -DCMAKE_PREFIX_PATH="$prefix" "${headers[@]}"
  quietly cmake --install "$backend" --prefix "$prefix"
  # A simulated driver, since most machines have no real one.
  TACTUS_DEVICE_SELECTOR="$backend:*" TACTUS_BUILD_DIR=$build TACTUS_LOG=1 \
    "$root/scripts/with-sim" "$prefix/bin/tactus" ls >listing 2>&1
  grep -qE "$backend: [0-9]+ device\(s\) from $prefix" listing ||
    { [[ $backend == opencl ]] && grep -qi 'libOpenCL\|platform' listing; } || fail "$(cat listing)"
done
