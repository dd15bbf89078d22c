#!/bin/bash
# Makes the .deb, installs it on this system, uses it and removes it. That takes root, so .ci/run
# calls this and CTest does not.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
if dpkg-query --status tactus &>/dev/null; then fail "tactus is installed: remove it first"; fi

quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch"
package=$(realpath -e tactus_*.deb)
# Only what is linked to: no driver, and not itself.
depends=$(dpkg-deb --field "$package" Depends | sed 's/ ([^)]*)//g')
[[ $depends == "libc6, libgcc-s1, libjansson4, libstdc++6" ]] || fail "it depends on $depends"

trap 'dpkg --purge tactus >/dev/null; rm -rf "$scratch"' EXIT
DEBIAN_FRONTEND=noninteractive quietly apt-get install -y -o DPkg::Lock::Timeout=120 "$package"
check_programs /usr
quietly pkg-config --exists tactus
check_consumer -DCMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH=OFF
[[ $(loader_of consumer/build/bin/timeline) == /usr/lib/* ]]
echo "${package##*/} installs and works"
