#!/usr/bin/env bash
# Usage: chain_npp.sh COUNT REPEATS
# Compiles chain_npp.cpp against the toolkit in CUDA_HOME, once, and runs it.
# Exits with 127 where NPP or a compiler is missing.
set -euo pipefail
shopt -s nullglob

toolkit=${CUDA_HOME:-/usr/local/cuda}
code=$(dirname "$0")/chain_npp.cpp
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/framelane/bench

libraries=()
for name in nppicc nppig nppif nppc cudart; do
  found=("$toolkit"/lib{64,}/lib$name.so*)
  [[ ${#found[@]} -gt 0 ]] || exit 127
  libraries+=("${found[0]}")
done

program=$cache/chain_npp-$(realpath "${libraries[@]}" | cat - "$code" | sha256sum | cut -c1-16)
if [[ ! -x $program ]]; then
  mkdir -p "$cache"
  "${CXX:-c++}" -std=c++17 -O2 -I"$toolkit/include" "$code" "${libraries[@]}" \
    -Wl,-rpath,"$(dirname "${libraries[0]}")" -o "$program.$$"
  mv "$program.$$" "$program"
fi
exec "$program" "$@"
