# shellcheck shell=bash
# Sourced by the other scripts: installs what this machine lacks.

# SDL leaves out, without a word, each backend whose headers are missing.
build_packages=(
  ca-certificates ccache cmake g++ libclang-dev make pkg-config
  libasound2-dev libpipewire-0.3-dev libpulse-dev
  libx11-dev libxcursor-dev libxext-dev libxfixes-dev libxi-dev libxrandr-dev libxss-dev libxtst-dev
  libdecor-0-dev libegl-dev libwayland-dev libxkbcommon-dev
  libdbus-1-dev libudev-dev
  libvulkan1 mesa-vulkan-drivers fonts-wqy-microhei
)

say() { printf '%s\n' "$*" >&2; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "There is no sudo. Run this as root, then try again: $*"
    return 1
  fi
}

install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu. If the build fails, install your distribution's versions of:"
    say "  $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing the missing system packages: ${missing[*]}"
  as_root sh -c "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${missing[*]}" >&2
}

rust_is_at_least() {
  local found
  found=$(cargo --version 2>/dev/null | cut -d ' ' -f 2)
  [ -n "$found" ] && printf '%s\n' "$1" "$found" | sort --version-sort --check=quiet
}

# Takes the workspace's manifest, for the version that it needs.
install_rust() {
  local wanted
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$1")
  rust_is_at_least "$wanted" && return
  export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  rust_is_at_least "$wanted" && return
  if ! command -v rustup >/dev/null; then
    say "Installing rustup from https://rustup.rs into your home folder, for Rust $wanted"
    command -v curl >/dev/null || install_packages curl
    curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --default-toolchain none >&2
  fi
  export RUSTUP_TOOLCHAIN=$wanted
  rust_is_at_least "$wanted" && return
  say "Installing Rust $wanted"
  rustup toolchain install "$wanted" --profile minimal --component clippy,rustfmt >&2
}

# Prepares the machine to build the project, with the packages named besides.
set_up() {
  root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  install_packages "${build_packages[@]}" "$@"
  install_rust "$root/Cargo.toml"
  # The benchmarks and the fuzzers are a workspace of their own, but share the one folder.
  CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
  export CARGO_TARGET_DIR
  # Each workspace builds Jolt and SDL for itself, which takes minutes without a compiler cache.
  if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_DIR=${CCACHE_DIR:-$CARGO_TARGET_DIR/ccache} CCACHE_BASEDIR=$CARGO_TARGET_DIR CCACHE_NOHASHDIR=1
    # Without this, nothing that uses a precompiled header is cached, and all of Jolt does.
    export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  fi
}
