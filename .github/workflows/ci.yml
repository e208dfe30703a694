name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # The tests hide tools from cukit with mount namespaces.
      options: --privileged
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates curl bzip2 zip
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Test
        run: bash .ci/run
      - name: Package
        run: scripts/package
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: build/packages

  windows:
    needs: linux
    runs-on: windows-2022
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - name: Compile an example from the zip, with the runner's Visual Studio
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          Expand-Archive cukit-*-windows-x86_64.zip -DestinationPath unpacked
          $root = (Get-Item unpacked/cukit-*).FullName
          & "$root/bin/cukit.exe" setup --yes
          & "$root/bin/cukit.exe" build "$root/share/cukit/examples/saxpy.cu" -o saxpy.exe
