# shellcheck shell=bash
# The programs of this folder stand in for tools that icpx runs, given the folder with -B. Each mends
# what oneAPI 2025.3 gets wrong for NVIDIA, and leaves the work to the real tool.

fail() {
  echo "tactus: $*" >&2
  exit 127
}

# The ids of the processes that started this one, the nearest first. icpx is among them.
callers() {
  local process=$PPID
  for _ in 1 2 3; do
    [[ -r /proc/$process/status ]] || return 0
    echo "$process"
    process=$(sed -n 's/^PPid:\s*//p' "/proc/$process/status")
  done
}

# first_real FILE...: the first that is a program, and no copy of this one.
first_real() {
  local candidate
  for candidate; do
    if [[ -f $candidate && -x $candidate ]] && ! cmp -s "$candidate" "$0"; then
      echo "$candidate"
      return
    fi
  done
  return 1
}

# A program of the CUDA toolkit: that of icpx's --cuda-path, CUDA_PATH, CUDA_HOME, PATH, or
# /usr/local/cuda.
cuda_tool() {
  local process root given='' candidates=()
  for process in $(callers); do
    [[ $given ]] || given=$(sed -zn 's/^--cuda-path=//p' "/proc/$process/cmdline" | tail -zn 1 | tr -d '\0')
  done
  for root in "$given" "${CUDA_PATH-}" "${CUDA_HOME-}"; do candidates+=("${root:+$root/bin/$1}"); done
  mapfile -t -O 3 candidates < <(type -ap "$1")
  first_real "${candidates[@]}" "/usr/local/cuda/bin/$1" ||
    fail "cannot find CUDA's $1: set CUDA_PATH to the CUDA toolkit's folder"
}

# A program that lies beside the compiler that runs this one.
compiler_tool() {
  local process folder candidates=()
  for process in $(callers); do
    folder=$(dirname "$(readlink "/proc/$process/exe")")
    candidates+=("$folder/$1" "$folder/compiler/$1")
  done
  first_real "${candidates[@]}" || fail "cannot find the compiler's $1"
}
