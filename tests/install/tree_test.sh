#!/bin/bash
# The installed tree, after a move: what it holds, and that CMake, pkg-config and its own programs
# can use it.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
install_and_move
loader=$(find "$prefix" -type f -name 'libtactus.so.1.*')
lib=${loader%/*}

expect "soname: [libtactus.so.1]" readelf -d "$lib/libtactus.so"
expect .TH cat "$prefix/share/man/man1/tactus.1"
diff -r "$root/include" "$prefix/include"
diff -r "$build/share/tactus/kernels" "$prefix/share/tactus/kernels"
for module in "$build"/lib/{libtactus_*.so,tactus/bench/*,tactus/ur/*}; do
  [[ ! -e $module || -e $lib/${module#"$build/lib/"} ]] || fail "$module is not installed"
done
strays=$(find "$prefix" -name '*sim*' -o -name 'libcuda*' -o -name 'libamdhip*' -o -name '*.a')
[[ ! $strays ]] || fail "test equipment is installed: $strays"
if grep -rIF -e "$root" -e "$build" -e "$scratch" "$prefix"; then fail "a file has a fixed path"; fi

for program in "$prefix"/bin/*; do
  [[ $(loader_of "$program") == "$loader" ]] || fail "$program uses another loader"
done
for module in "$lib"/libtactus_trace.so "$lib"/tactus/ur{,-added}/*; do
  [[ ! -e $module || $(loader_of_module "$module") == "$loader" ]] || fail "$module uses another loader"
done
check_programs "$prefix"

check_consumer -DCMAKE_PREFIX_PATH="$prefix"
[[ $(loader_of consumer/build/bin/timeline) == "$loader" ]]

export PKG_CONFIG_PATH=$lib/pkgconfig
expect "$(pkg-config --modversion tactus)" "$prefix/bin/tactus" --version
pkg-config --cflags --libs tactus |
  xargs cc -o consumer/build/bin/by_hand consumer/{timeline,kernels,rocm_compiler}.c -Wl,-rpath,"$lib"
check_timeline consumer/build/bin/by_hand
