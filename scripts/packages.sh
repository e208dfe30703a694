# shellcheck shell=bash
# The Debian and Ubuntu packages that each job needs. Sourced by the other scripts.
# shellcheck disable=SC2034

build_packages=(ca-certificates cmake dpkg-dev g++ libbz2-dev libcli11-dev libfmt-dev liblzma-dev libnghttp2-dev
  libprotozero-dev libssl-dev libtomlplusplus-dev libxxhash-dev libzstd-dev ninja-build nlohmann-json3-dev zlib1g-dev)
# Every build but the stand-alone one also needs these.
system_library_packages=(libarchive-dev libcurl4-openssl-dev)
test_packages=(autoconf bubblewrap ccache clang fish gdb libgmock-dev libgtest-dev make man-db meson octave openssl python3-pip
  python3-pytest python3-pytest-xdist scons strace xz-utils zip zsh zstd)
# The tests of cross builds and of the GitHub action need these too.
test_packages+=(g++-aarch64-linux-gnu pkgconf python3-yaml qemu-user)
# So do those of sandboxes, disks and S3.
test_packages+=(awscli bindfs runsc squashfs-tools)
# Debian 12 and 13 have these; without them the tests of the Clang engine are skipped.
clang_packages=(clang-22 clangd-22 libclang-rt-22-dev)
lint_packages=(black clang-22 clang-format-22 clang-tidy-22 git mold mypy shellcheck "${system_library_packages[@]}")

# Asks for root only when something is missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "note: this is not Debian or Ubuntu; install the equivalents of: $* ${system_library_packages[*]}" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "error: packages are missing, and only root can add them" >&2
      echo "hint: ask for \`apt-get install ${missing[*]}\`, or use a release archive" >&2
      return 1
    }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configures build/release. It is the stand-alone program wherever apt can fetch the sources of its libraries.
configure_release() {
  local system_libraries=ON
  if command -v apt-get >/dev/null; then system_libraries=OFF; fi
  cmake --preset release "-DCUKIT_SYSTEM_LIBRARIES=$system_libraries" "$@"
}
