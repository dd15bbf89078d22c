# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
source .ci/sid.sh
options+=(-DTACTUS_HIP6_ROOT="$cache/hip6" -DTACTUS_HIP7_ROOT="$cache/hip7")

install_hip() {
  if ! conda_prefix hip6 lib/libamdhip64.so.6 hip-runtime-amd=6; then
    echo "Cannot get hip-runtime-amd 6 from conda-forge, so the tests cannot run on HIP 6." >&2
    return 1
  fi
  basename -s .json "$cache"/hip6/conda-meta/hip-runtime-amd-*.json
  sid_prefix hip7 usr/lib/x86_64-linux-gnu/libamdhip64.so.7 --target-release=experimental \
    libamdhip64-7 libhsa-runtime-dev
}
