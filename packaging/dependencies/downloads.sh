# Downloads for `build`, from the mirrors that apt and micromamba are configured with. They change only $cache.

# Runs apt-get on private package lists: the sources of Debian 13 and the binaries of sid.
run_private_apt() {
  local directory=$cache/apt
  local options=(-qq -o "Dir::Etc::sourcelist=$directory/sources.list" -o "Dir::Etc::sourceparts=$directory/none"
    -o "Dir::State::lists=$directory/lists" -o "Dir::Cache=$directory/cache" -o "APT::Sandbox::User=$(id -un)")
  if [[ -z ${is_apt_updated-} ]]; then
    local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ -n $mirror ]] || { echo "apt has no Debian mirror: run apt-get update" >&2; exit 1; }
    mkdir -p "$directory"/{lists/partial,cache/archives/partial,none}
    printf '%s\n' "deb-src [signed-by=$keyring] $mirror trixie main" "deb [signed-by=$keyring] $mirror sid main" \
      >"$directory/sources.list"
    apt-get "${options[@]}" update
    is_apt_updated=1
  fi
  apt-get "${options[@]}" "$@"
}

# Unpacks the source package $1, whose upstream version must be $2, into $cache/sources/$1.
download_source() {
  local name=$1 version=$2 destination=$cache/sources/$1
  head -n 1 "$destination/debian/changelog" 2>/dev/null | grep -qF "$version-" && return
  mkdir -p "$cache/downloads" "$cache/sources"
  pushd "$cache/downloads" >/dev/null
  run_private_apt source --download-only --only-source "$name"
  popd >/dev/null
  local descriptions=("$cache/downloads/${name}_$version"-*.dsc)
  [[ -f ${descriptions[-1]} ]] || { echo "Debian 13 no longer has $name $version: update sources.txt" >&2; exit 1; }
  rm -rf "$destination" "$destination.partial" "$cache"/*/build/"$name"
  # apt has verified the checksums against the signed archive.
  dpkg-source --no-check --no-copy -x "${descriptions[-1]}" "$destination.partial" >/dev/null
  mv "$destination.partial" "$destination"
}

install_linux_toolchain() {
  [[ -d $root/glibc/x86_64-conda-linux-gnu ]] ||
    micromamba create -q -y -p "$root/glibc" -c conda-forge sysroot_linux-64=2.28
}

# Only sid has MinGW-w64 with GCC 16. It needs sid's glibc, so it is unpacked with that and patched to load it.
install_windows_toolchain() {
  local directory=$root/compiler package file
  [[ -f $directory/complete ]] && return
  local packages=(g++-mingw-w64-ucrt64 gcc-mingw-w64-{ucrt64,ucrt64-runtime,base}
    binutils-mingw-w64-{ucrt64,base,x86-64-ucrt} mingw-w64-{ucrt64-dev,common}
    libc6 libgmp10 libisl23 libmpc3 libmpfr6 libzstd1 zlib1g)
  mkdir -p "$root/debs"
  pushd "$root/debs" >/dev/null
  run_private_apt download "${packages[@]/%//sid}"
  popd >/dev/null
  rm -rf "$directory"
  for package in "$root"/debs/*.deb; do dpkg-deb -x "$package" "$directory"; done
  rm -r "$root/debs"
  local libraries=$directory/usr/lib/x86_64-linux-gnu
  while read -r file; do
    patchelf --print-interpreter "$file" &>/dev/null || continue
    patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libraries" "$file"
  done < <(find "$directory" -path "$libraries" -prune -o -type f -executable -print)
  touch "$directory/complete"
}
