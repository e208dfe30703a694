name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container: debian:12
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates curl bzip2
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/package
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: build/packages

  try:
    needs: package
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, wheel: manylinux_2_28_x86_64 }
          - { runner: ubuntu-24.04-arm, wheel: manylinux_2_28_aarch64 }
          - { runner: windows-2022, wheel: win_amd64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: packages
          path: packages
      - id: wheel
        run: echo "file=$(ls packages/*-${{ matrix.wheel }}.whl)" >>"$GITHUB_OUTPUT"
      - uses: ./
        with:
          package: ${{ steps.wheel.outputs.file }}
          cuda: "13.0"
      - run: cukit build examples/saxpy.cu

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
