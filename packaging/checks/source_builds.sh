# The checks of scripts/check-packages that install from source, in an overlay of this system.

check_install() {
  cmake --install "$work_directory/source/build" >/dev/null
  hide_sources
  run_all_interfaces /usr
}

# GDAL and QGIS need the plugin paths if Thalweg is installed under another prefix.
check_prefix() {
  cmake --install "$work_directory/source/build" --prefix "$PWD/original prefix" >/dev/null
  mv "original prefix" moved
  hide_sources
  search_path=$PWD/moved/bin:$search_path
  run_command moved
  run_driver GDAL_DRIVER_PATH="$(echo "$PWD"/moved/lib/*/gdalplugins)"
  run_provider QGIS_PLUGINPATH="$PWD/moved/share/qgis/python/plugins"
  run_library -DCMAKE_PREFIX_PATH="$PWD/moved"
}

check_zip() {
  local profile=.local/share/QGIS/QGIS3/profiles/default/python/plugins
  cmake --install "$work_directory/source/build" >/dev/null
  rm -r /usr/share/qgis/python/plugins/thalweg
  /usr/bin/python3 -m zipfile --extract "$work_directory"/source/build/thalweg-qgis-*.zip $profile
  hide_sources
  run_command /usr
  run_provider
}

check_pip() {
  /usr/bin/python3 -m venv venv
  venv/bin/pip install --quiet "git+file://$work_directory/source"
  hide_sources
  cp "$checkout/sample_data/sample_dem.tif" dem.tif
  run_isolated venv/bin/thalweg map dem.tif command --quiet
  run_isolated venv/bin/python -c 'import pythalweg; pythalweg.Job("dem.tif").map("python")'
  assert_map_outputs python
}

check_conda() {
  [[ -d $work_directory/rattler ]] ||
    micromamba create --yes --quiet --prefix "$work_directory/rattler" --channel conda-forge rattler-build
  rm -rf "$work_directory/channel/linux-64"
  "$work_directory/rattler/bin/rattler-build" build --recipe "$work_directory/source/packaging/conda" \
    --output-dir "$work_directory/channel" --no-build-id --channel conda-forge >rattler.log 2>&1 || { tail -n 40 rattler.log && false; }
  micromamba create --yes --prefix "$PWD/conda" --channel "file://$work_directory/channel" --channel conda-forge \
    thalweg qgis gxx=16 cmake ninja >mamba.log 2>&1 || { tail -n 40 mamba.log && false; }
  hide_sources
  # conda's own GDAL and QGIS need their prefix to be active.
  micromamba=$(type -P micromamba) search_path=$PWD/conda/bin
  run_isolated() { env -i HOME="$PWD" PATH=/usr/bin:/bin "$micromamba" run --prefix "$PWD/conda" env PROJ_NETWORK=OFF "$@"; }
  run_command conda
  run_driver
  run_provider
  run_library -DCMAKE_PREFIX_PATH="$PWD/conda"
}

# Hides the sources and the build tree, so that the installed files cannot depend on them.
hide_sources() {
  mount -t tmpfs none "$work_directory/source/build"
  for directory in lib kernels plugin; do mount -t tmpfs none "$work_directory/source/$directory"; done
}
