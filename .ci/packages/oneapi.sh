# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
options+=(-DTACTUS_ONEAPI_ROOT="$cache/oneapi")

install_oneapi() {
  conda_prefix oneapi bin/icpx \
    dpcpp_impl_linux-64=2025.3.2 intel-sycl-rt=2025.3.2 intel-opencl-rt=2025.3.2
  scripts/get-oneapi --runtimes
}
