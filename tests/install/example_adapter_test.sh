#!/bin/bash
# The example adapter, built outside the tree against an installed Tactus, passes the installed
# conformance suite.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
install_and_move
cp -r "$root/examples/adapter" .
build_project adapter adapter/build all -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_FLAGS=-O1

TACTUS_ADAPTER_PATH=$PWD/adapter/build TACTUS_DEVICE_SELECTOR='example:*' \
  "$prefix/bin/tactus-cts" --gtest_brief=1

quietly cmake --install adapter/build --prefix "$prefix"
TACTUS_DEVICE_SELECTOR='example:*' expect "Example device" "$prefix/bin/tactus" ls
