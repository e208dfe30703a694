# Builds cukit with MSVC on a real Windows machine, and tests it against the real Visual Studio:
#
#   powershell -ExecutionPolicy Bypass -File scripts\self-test.ps1
#
# It needs Visual Studio 2022 or later with the C++ workload, whose CMake, Ninja and vcpkg it uses. Without a
# CUDA toolkit that has cuRAND, cukit offers to install one. All that it makes stays under
# build\self-test.
param(
    # Test this cukit.exe, such as a release's, rather than build one.
    [string] $Cukit,
    # Stop after the build and the unit tests.
    [switch] $BuildOnly,
    # The release of CUDA to test with, such as 12.9.
    [string] $Cuda,
    # Accept NVIDIA's and Microsoft's licences without asking, should a toolkit or MSVC have to be installed.
    [switch] $Yes
)
$ErrorActionPreference = 'Stop'
$repository = Split-Path $PSScriptRoot
$folder = Join-Path $repository 'build\self-test'

function Invoke-Step([string] $Program, [string[]] $Arguments) {
    Write-Host "== $Program $Arguments"
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { throw "$Program ended with code $LASTEXITCODE" }
}

function Build-Cukit {
    $vswhere = Join-Path ${env:ProgramFiles(x86)} 'Microsoft Visual Studio\Installer\vswhere.exe'
    $studio = if (Test-Path $vswhere) {
        & $vswhere -latest -products * -version 17.0 -property installationPath `
            -requires Microsoft.VisualStudio.Component.VC.Tools.x86.x64
    }
    if (-not $studio) { throw 'building needs Visual Studio 2022 or later with the C++ workload' }
    $before = Get-ChildItem env:
    & (Join-Path $studio 'Common7\Tools\Launch-VsDevShell.ps1') -Arch amd64 -SkipAutomaticLocation
    try {
        Invoke-Step cmake @('-S', $repository, '-B', $folder, '-G', 'Ninja', '-DCMAKE_UNITY_BUILD=ON',
            '-DCMAKE_BUILD_TYPE=Release', '-DCMAKE_CXX_COMPILER=cl', '-DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded',
            "-DCMAKE_TOOLCHAIN_FILE=$env:VCPKG_ROOT\scripts\buildsystems\vcpkg.cmake",
            "-DVCPKG_MANIFEST_DIR=$(Write-VcpkgManifest)", '-DCUKIT_TESTS=ON',
            '-DVCPKG_TARGET_TRIPLET=x64-windows-static')
        Invoke-Step cmake @('--build', $folder)
    } finally {
        # The tests that follow are of a plain window, not a developer prompt.
        Get-ChildItem env: | ForEach-Object { [Environment]::SetEnvironmentVariable($_.Name, [NullString]::Value) }
        $before | ForEach-Object { [Environment]::SetEnvironmentVariable($_.Name, $_.Value) }
    }
    Invoke-Step (Join-Path $folder 'cukit_tests.exe') @('--gtest_brief=1')
}

# The vcpkg of Visual Studio refuses a manifest without a baseline, so a copy gets one.
function Write-VcpkgManifest {
    $manifest = New-Item -ItemType Directory -Force (Join-Path $folder 'manifest')
    Copy-Item (Join-Path $repository 'vcpkg.json') $manifest
    Invoke-Step vcpkg @('x-update-baseline', '--add-initial-baseline', "--x-manifest-root=$manifest") | Out-Host
    $manifest.FullName
}

if ($Cukit) {
    $Cukit = (Resolve-Path $Cukit).Path
} else {
    Build-Cukit
    $Cukit = Join-Path $folder 'cukit.exe'
}

if ($BuildOnly) { return }

$ownHome = $env:CUKIT_HOME
$env:CUKIT_HOME = Join-Path $folder 'home'
Push-Location (New-Item -ItemType Directory -Force $folder)
try {
    Invoke-Step $Cukit (@('setup', '--with', 'curand') + @(if ($Cuda) { '--cuda', $Cuda }) + @(if ($Yes) { '--yes' }))
    Invoke-Step $Cukit @('doctor', '--self-test')
} finally {
    Pop-Location
    $env:CUKIT_HOME = $ownHome
}
