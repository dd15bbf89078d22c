# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
options+=(-DTACTUS_HIP6_ROOT="$cache/hip6")

install_hip() {
  conda_prefix hip6 lib/libamdhip64.so.6 hip-runtime-amd=6
}
