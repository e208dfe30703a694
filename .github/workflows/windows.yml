name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: pwsh

jobs:
  build:
    name: Build with MSVC
    runs-on: windows-2022
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v5
        with:
          path: ~\AppData\Local\vcpkg\archives
          key: vcpkg-${{ hashFiles('vcpkg.json') }}
      - run: scripts\self-test.ps1 -BuildOnly
      - uses: actions/upload-artifact@v6
        with:
          name: cukit-msvc
          path: build/self-test/cukit.exe

  self-test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        image: [windows-2022, windows-2025]
        cuda: ["12.9", "13.0"]
    runs-on: ${{ matrix.image }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: cukit-msvc
      - run: scripts\self-test.ps1 -Cukit cukit.exe -Cuda '${{ matrix.cuda }}' -Yes
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.image }}-cuda-${{ matrix.cuda }}
          path: build/self-test/cukit-self-test.txt
