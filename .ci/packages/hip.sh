# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
source .ci/sid.sh
options+=(-DTACTUS_HIP6_ROOT="$cache/hip6" -DTACTUS_HIP7_ROOT="$cache/hip7")

install_hip() {
  conda_prefix hip6 lib/libamdhip64.so.6 hip-runtime-amd=6
  sid_prefix hip7 usr/lib/x86_64-linux-gnu/libamdhip64.so.7 --target-release=experimental \
    libamdhip64-7 libhsa-runtime-dev
}
