# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
options+=(-DTACTUS_POCL_ROOT="$cache/pocl" -DTACTUS_INTEL_OPENCL_ROOT="$cache/intel-opencl")

# opencl_runtime NAME ICD PACKAGE VERSION: installs the newest of that version, and says which.
opencl_runtime() {
  local icd=etc/OpenCL/vendors/$2
  if ! conda_prefix "$1" "$icd" "$3=$4" || [[ ! -e $cache/$1/$icd ]]; then
    echo "Cannot get $3 $4 from conda-forge, so the OpenCL tests cannot run on it." >&2
    return 1
  fi
  basename -s .json "$cache/$1/conda-meta/$3-$4"*.json
}

install_opencl() {
  dpkg-query --show pocl-opencl-icd
  opencl_runtime pocl pocl.icd pocl-cpu 7
  opencl_runtime intel-opencl intel-ocl-cpu.icd intel-opencl-rt 2026
}
