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

  without-visual-studio:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { cuda: "12.1", toolset: "14.39" }
          - { cuda: "13.0", toolset: "14.44" }
    runs-on: windows-2022
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: cukit-msvc
      - name: Hide Visual Studio and the Windows SDK
        run: |
          Rename-Item "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe" vswhere.hidden
          Rename-Item "$env:ProgramData\Microsoft\VisualStudio\Packages\_Instances" _Hidden
          Rename-Item "$env:ProgramFiles\Microsoft Visual Studio\2022\Enterprise\VC" VC.hidden
          Rename-Item "${env:ProgramFiles(x86)}\Windows Kits\10\Include" Include.hidden
      - run: scripts\self-test.ps1 -Cukit cukit.exe -Cuda '${{ matrix.cuda }}' -Yes
      - name: Check that cukit installed the toolset
        run: Get-Item 'build\self-test\home\store\msvc-${{ matrix.toolset }}\VC\Tools\MSVC'
      - name: Run a program with the release runtime and with the debug one
        shell: cmd
        run: |
          call build\self-test\home\store\msvc-${{ matrix.toolset }}\VC\Auxiliary\Build\vcvars64.bat
          (echo #include ^<mutex^>& echo int main^(^) { std::mutex m; m.lock^(^); m.unlock^(^); }) >lock.cpp
          cl /nologo /EHsc /MD lock.cpp && lock.exe && cl /nologo /EHsc /MDd lock.cpp && lock.exe
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report-without-visual-studio-cuda-${{ matrix.cuda }}
          path: build/self-test/cukit-self-test.txt
