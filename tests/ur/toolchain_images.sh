#!/bin/bash
# Usage: toolchain_images.sh ICPX TACTUS FOLDER
# Compiles toolchain_kernels.cpp into the libraries of images_test.c, as users would.
set -euo pipefail
icpx=$1 tactus=$2 source=$(dirname "$0")/toolchain_kernels.cpp
rm -rf "$3"
mkdir -p "$3/temporary"
cd "$3/temporary"

# compile NAME ARCHITECTURES OPTION...
compile() {
  # shellcheck disable=SC2046 # The options are words.
  "$icpx" -fsycl -O2 -Werror $("$tactus" sycl-flags --arch "$2") "${@:3}" \
    -fPIC -shared -nolibsycl -static-intel "$source" -o "../$1.so"
}

# A project's own target, which means sm_50, and its own split.
compile one sm_90 -fsycl-targets=nvptx64-nvidia-cuda -fsycl-device-code-split=per_kernel -save-temps
cat ./*nvptx64*.s >../one.ptx
compile several sm_120,sm_50,sm_80
compile compressed sm_80,sm_90 --offload-compress
