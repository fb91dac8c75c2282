# The checks of scripts/check-packages that install the files in $package_directory.

# Creates a minimal Debian 12 with Python, from apt's mirror, unless an earlier check has.
create_base_root() {
  [[ -f $work_directory/base/complete ]] && return
  rm -rf "$work_directory/base"
  debootstrap --variant=minbase --include=python3-venv bookworm "$work_directory/base" \
    "$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)" >"$work_directory/debootstrap.log"
  touch "$work_directory/base/complete"
}

# Makes run_isolated run in an overlay of that root, which shares the working directory and the packages.
enter_stock_root() {
  create_base_root
  mkdir root root-changes root-work
  mount -t overlay overlay -o "lowerdir=$work_directory/base,upperdir=$PWD/root-changes,workdir=$PWD/root-work" root
  mkdir -p root/{work,packages}
  mount --bind . root/work
  mount --bind -o ro "$package_directory" root/packages
  mount --rbind /dev root/dev
  mount -t proc proc root/proc
  cp /etc/{hosts,resolv.conf} root/etc
  run_isolated() { chroot root env -i --chdir=/work HOME=/work PATH="$search_path" "$@"; }
}

# Fails if the root has a compiler, OpenCL, GCC 16's libstdc++, or a file that matches one of the arguments.
assert_root_lacks() {
  local pattern
  for pattern in gcc 'clang*' 'libOpenCL*' 'libpocl*' 'libstdc++.so.6.0.3[1-9]' "$@"; do
    find root/usr/{bin,lib} -name "$pattern" ! -type d | { ! grep .; }
  done
}

run_package_tests() {
  /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$@"
}

check_deb() {
  enter_stock_root
  run_isolated apt-get update -qq
  run_isolated PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "/packages/thalweg_${version}_amd64.deb" gdal-bin >apt.log
  assert_root_lacks
  run_command root/usr
  run_driver
  run_isolated PATH=/usr/sbin:/usr/bin apt-get remove -qq thalweg >>apt.log
  [[ ! -e root/usr/bin/thalweg && ! -e root/usr/share/qgis/python/plugins/thalweg ]]
}

check_archive() {
  tar -xf "$package_directory/thalweg-$version-linux-x86_64.tar.gz"
  mv "thalweg-$version-linux-x86_64" "moved prefix"
  THALWEG_BUILD="$PWD/moved prefix" run_package_tests "$checkout/tests/packages/check_formats.py"
  enter_stock_root
  assert_root_lacks 'libgdal*' 'libproj*'
  search_path="/work/moved prefix/bin:$search_path"
  run_command "moved prefix"
}

check_wheel() {
  /usr/bin/python3 -m venv --system-site-packages host-venv
  host-venv/bin/pip download --quiet --dest wheels numpy rasterio
  local install_options=(install --quiet --no-index --find-links wheels)
  # This environment has QGIS, and with it Debian's GDAL.
  host-venv/bin/pip "${install_options[@]}" --find-links "$package_directory" pythalweg
  cp "$checkout"/{sample_data/sample_dem.tif,tests/packages/share_process.py} .
  QT_QPA_PLATFORM=offscreen host-venv/bin/python share_process.py qgis
  enter_stock_root
  assert_root_lacks 'libgdal*' 'libproj*'
  run_isolated python3 -m venv venv
  run_isolated venv/bin/pip "${install_options[@]}" --find-links /packages pythalweg
  run_isolated venv/bin/thalweg map sample_dem.tif command --quiet
  run_isolated venv/bin/python -c 'import pythalweg; pythalweg.Job("sample_dem.tif").map("python")'
  assert_map_outputs python
  run_isolated venv/bin/pip "${install_options[@]}" rasterio
  run_isolated venv/bin/python share_process.py rasterio
}

# Like QGIS, Python's zipfile extracts without the execute permission.
check_plugin() {
  local plugins_directory=.local/share/QGIS/QGIS3/profiles/default/python/plugins
  /usr/bin/python3 -m zipfile --extract "$package_directory/thalweg-qgis-$version-linux-x86_64.zip" $plugins_directory
  cp "$checkout/sample_data/sample_dem.tif" dem.tif
  # The engine has no driver for PCIDSK, so the plugin must convert it.
  gdal_translate -q dem.tif dem.pix
  map_with_provider dem.pix
  grep -qF "$plugins_directory/thalweg/bin/thalweg map" qgis.log
  enter_stock_root
  assert_root_lacks 'libgdal*' 'libproj*'
  run_isolated $plugins_directory/thalweg/bin/thalweg map dem.tif command --quiet
  assert_map_outputs provider
}

check_windows() {
  tar -xf "$package_directory/thalweg-$version-linux-x86_64.tar.gz"
  /usr/bin/python3 -m zipfile --extract "$package_directory/thalweg-$version-windows-x86_64.zip" .
  export WINEPREFIX=$work_directory/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
  export THALWEG_BUILD=$PWD THALWEG_LINUX_COMMAND=$PWD/thalweg-$version-linux-x86_64/bin/thalweg
  mkdir -p bin "$WINEPREFIX"
  printf '#!/bin/sh\nexec /usr/lib/wine/wine64 "%s" "$@"\n' "$PWD/thalweg-$version-windows-x86_64/bin/thalweg.exe" >bin/thalweg
  chmod +x bin/thalweg
  # Wine's services would otherwise inherit the pipes of the first test, and keep them open.
  /usr/lib/wine/wineserver --persistent
  trap '/usr/lib/wine/wineserver --kill' EXIT
  /usr/lib/wine/wine64 wineboot --init &>wineboot.log
  cd "$checkout"
  run_package_tests tests/packages/check_{formats,windows}.py $(grep -v "^#" tests/packages/wine_selection.txt)
}
