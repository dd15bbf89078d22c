# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
options+=(-DTACTUS_LEVEL_ZERO_ROOT="$cache/level-zero"
  -DTACTUS_INTEL_DRIVER_DIR="$cache/intel/usr/lib/x86_64-linux-gnu")

# Intel's GPU driver is unpacked, not installed, so that only its own tests find it.
install_level_zero() {
  scripts/setup libigc1 libigdfcl1 libigdgmm12
  conda_prefix level-zero lib/libze_loader.so.1 level-zero=1.33
  [[ -d $cache/intel/usr ]] && return
  mkdir -p "$cache/intel"
  (cd "$cache/intel" && apt-get -qq download intel-opencl-icd && dpkg -x ./*.deb . && rm ./*.deb)
}
