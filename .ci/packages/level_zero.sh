# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
source .ci/sid.sh
options+=(-DTACTUS_LEVEL_ZERO_ROOT="$cache/level-zero" -DTACTUS_INTEL_GPU_ROOT="$cache/intel-gpu")

install_level_zero() {
  conda_prefix level-zero lib/libze_loader.so.1 level-zero=1.33
  sid_prefix intel-gpu usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1 \
    libze-intel-gpu1 libze1 libigc2 libigdfcl2
}
