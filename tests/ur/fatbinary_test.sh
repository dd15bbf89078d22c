#!/bin/bash
# Usage: fatbinary_test.sh WRAPPER
set -euo pipefail
toolkit=$(mktemp -d)
trap 'rm -r "$toolkit"' EXIT
mkdir "$toolkit/bin"
printf '#!/bin/sh\nprintf "%%s|" "$@"\n' >"$toolkit/bin/fatbinary"
chmod +x "$toolkit/bin/fatbinary"

arguments=(--create 'a b' '--image=profile=sm_90a,file=x y.o' '--image=profile=compute_80,file=z.s')
expected='--create|a b|--image3=kind=elf,sm=90a,file=x y.o|--image3=kind=ptx,sm=80,file=z.s|'
set -x
[[ $(CUDA_PATH=$toolkit "$1" "${arguments[@]}") == "$expected" ]]
# On PATH before the real one, it must not find itself.
[[ $(CUDA_PATH='' CUDA_HOME='' PATH=${1%/*}:$toolkit/bin:$PATH "$1" "${arguments[@]}") == "$expected" ]]
