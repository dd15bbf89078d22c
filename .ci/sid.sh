# shellcheck shell=bash disable=SC2154 # Part of .ci/run, which sets `cache`.
# Current releases of the vendors' runtimes, from Debian sid. They need sid's C library, so they are
# never installed: each is unpacked into a folder of its own, with all that it depends on.
# cmake/TactusSid.cmake makes programs that run there.

# apt-get over sid and experimental, on a system where nothing is installed.
sid_apt_get() {
  local state=$1
  apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state" \
    -o APT::Sandbox::User=root -o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# The package lists, fetched once an hour. They come from the mirror that the system itself uses.
sid_lists() {
  local state=$1 mirror suite
  [[ $(find "$state/fetched" -mmin -60 2>/dev/null) ]] && return
  # shellcheck disable=SC2016 # The variable is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  for suite in sid experimental; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
      "${mirror:-http://deb.debian.org/debian} $suite main"
  done >"$state/sources.list"
  sid_apt_get "$state" update --error-on=any && touch "$state/fetched"
}

# sid_unpack FOLDER APT_ARGUMENT...: FOLDER/versions gets a line for each package.
sid_unpack() (
  local folder=$1 state=$cache/sid-apt package
  mkdir -p "$state" && exec 9>"$state/turn" && flock 9 || return
  sid_lists "$state" && sid_apt_get "$state" clean || return
  sid_apt_get "$state" install --yes --download-only --no-install-recommends "${@:2}" || return
  rm -rf "$folder" && mkdir "$folder" || return
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder" || return
    dpkg-deb --show "$package" >>"$folder/versions.new"
  done
  mv "$folder/versions.new" "$folder/versions"
  sid_apt_get "$state" clean
)

# sid_prefix NAME FILE [--target-release=experimental] PACKAGE...: unpacks the packages into
# $cache/NAME unless FILE is there, and prints their versions.
sid_prefix() {
  local folder=$cache/$1 file=$2 package
  shift 2
  scripts/setup patchelf
  if [[ ! -e $folder/$file || ! -e $folder/versions ]]; then
    if ! sid_unpack "$folder" "$@" || [[ ! -e $folder/$file ]]; then
      echo "Cannot get $file from Debian sid (apt-get install $*)." \
        "These packages move: look for their present names, and change .ci/packages." >&2
      return 1
    fi
  fi
  for package; do
    awk -v name="$package" '$1 == name { print "Debian sid:", $1, $2 }' "$folder/versions"
  done
}
