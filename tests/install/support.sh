# shellcheck shell=bash
# Sourced by the tests of this folder, whose first argument is the build folder. Leaves the shell in
# a scratch folder outside the checkout, which is removed at exit.
set -Eeuo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath -e "${1:?usage: $0 BUILD_FOLDER}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED: ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
cd "$scratch"
unset LD_LIBRARY_PATH TACTUS_ADAPTER_PATH TACTUS_DEVICE_SELECTOR ONEAPI_DEVICE_SELECTOR DESTDIR

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect TEXT COMMAND...: the command succeeds, and its output holds the text.
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} exited with $?: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1', but: $output"
}

# Prints the output only if the command fails.
quietly() { expect "" "$@"; }

# Installs, then moves the tree to $prefix, so that no path recorded at install time is right.
prefix="$scratch/moved prefix"
install_and_move() {
  quietly cmake --install "$build" --prefix "$scratch/installed"
  mv "$scratch/installed" "$prefix"
}

# build_project SOURCE FOLDER TARGET [CMAKE_OPTION...], unoptimised since that is quickest.
build_project() {
  quietly cmake -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=None "${@:4}"
  quietly cmake --build "$2" --target "$3"
}

# check_consumer [CMAKE_OPTION...]: builds the timeline example as a user's project, and runs it.
check_consumer() {
  cp -r "$root/tests/install/consumer" .
  cp "$root"/examples/timeline.c "$root"/conformance/kernels/{{kernels,rocm_compiler,suite}.[ch],portable.h} consumer
  build_project consumer consumer/build timeline "$@"
  check_timeline consumer/build/bin/timeline
}

check_timeline() { expect "results are correct" "$1" host:0; }

# check_programs PREFIX: the installed programs find the loader, their modules and their kernels.
check_programs() {
  local -x TACTUS_DEVICE_SELECTOR=host:0
  expect host:0 "$1/bin/tactus" ls
  expect saxpy "$1/bin/tactus" run --trace trace.json -- "$1/bin/tactus-timeline"
  expect "[  PASSED  ]" "$1/bin/tactus-cts" --gtest_filter='programs.*:*atomic*message*'
  expect "-B$1/libexec/tactus" "$1/bin/tactus" sycl-flags --json --arch none
  [[ -e $build/lib/tactus/ur-added ]] || return 0
  # shellcheck disable=SC2016 # The variable is the inner shell's.
  expect "$1/lib" "$1/bin/tactus" run -- sh -c 'realpath -e "$UR_ADAPTERS_SEARCH_PATH"/*cuda*'
}

# loader_of PROGRAM: prints the real path of the loader that it would use.
loader_of() { realpath "$(ldd "$1" | sed -n 's/.*libtactus\.so\.1 => \(.*\) (0x.*/\1/p')"; }

# The same for a module, by loading it: ldd crashes on one that names an auxiliary library.
loader_of_module() {
  python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(open("/proc/self/maps").read())' "$1" |
    grep -o '/.*/libtactus\.so.*' | sort -u
}
