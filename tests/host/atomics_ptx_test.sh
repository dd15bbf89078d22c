#!/bin/bash
# Usage: atomics_ptx_test.sh KERNEL_FOLDER
# A GPU gives the same results for most orders and scopes, so only the code shows that each is used.
set -euo pipefail
cd "$1"
status=0

# expect FILE INSTRUCTION...
expect() {
  local missing
  missing=$(comm -23 <(printf '%s\n' "${@:2}" | sort) <(grep -oE '[a-z]+(\.[a-z_0-9]+)+' "$1" | sort -u))
  if [[ $missing ]]; then echo "$1 lacks: $missing" && status=1; fi
}

for bits in 32 64; do
  moves=({ld.{relaxed,acquire},st.{relaxed,release}}.{cta,gpu,sys}{.global,.shared,}".b$bits")
  updates=(atom.{relaxed,acquire,release,acq_rel}.{cta,gpu,sys}{.global,.shared,})
  for verb in {exch,cas,and,or,xor}.b add.u {min,max}.{s,u}; do
    expect "atomics_int$bits.ptx" "${updates[@]/%/.$verb$bits}"
  done
  for verb in {exch,cas}.b add.f; do
    expect "atomics_float$bits.ptx" "${updates[@]/%/.$verb$bits}"
  done
  expect "atomics_int$bits.ptx" "${moves[@]}" fence.sc.{cta,gpu,sys}
  expect "atomics_float$bits.ptx" "${moves[@]}" fence.sc.{cta,gpu,sys}
done
expect atomics_message.ptx fence.{sc,acq_rel}.{cta,gpu,sys} \
  {ld.acquire,st.release}.{cta,gpu,sys}.global.b32
exit "$status"
