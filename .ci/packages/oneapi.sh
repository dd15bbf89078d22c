# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
options+=(-DTACTUS_ONEAPI_ROOT="$cache/oneapi" -DTACTUS_CUDA_TOOLKIT="$cache/cuda-tools")

install_oneapi() {
  conda_prefix oneapi bin/icpx \
    dpcpp_impl_linux-64=2025.3.2 intel-sycl-rt=2025.3.2 intel-opencl-rt=2025.3.2
  conda_prefix cuda-tools bin/ptxas cuda-nvcc-tools=13.0 cuda-nvvm-impl=13.0
  mkdir -p "$cache/cuda-tools/include" # icpx takes no toolkit without one
  scripts/get-oneapi --runtimes
}
