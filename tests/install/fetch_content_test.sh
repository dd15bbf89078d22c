#!/bin/bash
# A project that takes Tactus by FetchContent, from a git URL, runs the timeline example.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"

# A repository of its own, so that the sources are tested as they are, committed or not.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --bare --initial-branch=main tactus.git
git=(git --git-dir=tactus.git --work-tree="$root" -c user.name=test -c user.email=test@localhost)
"${git[@]}" add --all
"${git[@]}" commit --quiet --message=Tactus

check_consumer -DTACTUS_URL="file://$scratch/tactus.git"
[[ $(loader_of consumer/build/bin/timeline) == "$scratch"/consumer/build/* ]]
# The project's own settings are left alone, and it builds none of Tactus's tests.
grep -qx 'CMAKE_BUILD_TYPE:STRING=None' consumer/build/CMakeCache.txt
grep -qx 'TACTUS_BUILD_TESTS:BOOL=OFF' consumer/build/CMakeCache.txt
