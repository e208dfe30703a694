@echo off
rem Written by cukit. It sets what Visual Studio's script of this name sets, for the one toolset and SDK here.
rem VisualStudioVersion stays unset, because it tells build tools that there is an MSBuild.

if /i not "%~1"=="x64" if /i not "%~1"=="amd64" if /i not "%~1"=="x86_amd64" if /i not "%~1"=="x86_x64" goto refuse
rem cmd.exe splits -vcvars_ver=14.44 into two arguments.
if /i "%~2"=="-vcvars_ver" if not "%~3"=="{series}" if not "%~3"=="{toolset}" goto refuse

for %%F in ("%~dp0..\..\..") do set "VSINSTALLDIR=%%~fF\"
set "VCINSTALLDIR=%VSINSTALLDIR%VC\"
set "VCToolsVersion={toolset}"
set "VCToolsInstallDir=%VCINSTALLDIR%Tools\MSVC\{toolset}\"
set "WindowsSdkDir=%VSINSTALLDIR%Windows Kits\10\"
set "WindowsSDKVersion={sdk}\"
set "WindowsSDKLibVersion={sdk}\"
set "WindowsSdkBinPath=%WindowsSdkDir%bin\"
set "WindowsSdkVerBinPath=%WindowsSdkDir%bin\{sdk}\"
set "UniversalCRTSdkDir=%WindowsSdkDir%"
set "UCRTVersion={sdk}"
rem Without these two, setuptools would look for an installed Visual Studio.
set "DISTUTILS_USE_SDK=1"
set "MSSdk=1"
set "Platform=x64"
set "VSCMD_VER={studio}.0"
set "VSCMD_ARG_app_plat=Desktop"
set "VSCMD_ARG_HOST_ARCH=x64"
set "VSCMD_ARG_TGT_ARCH=x64"

set "__headers=%WindowsSdkDir%Include\{sdk}"
set "__headers=%VCToolsInstallDir%include;%__headers%\ucrt;%__headers%\um;%__headers%\shared;%__headers%\winrt;%__headers%\cppwinrt"
set "INCLUDE=%__headers%;%INCLUDE%"
set "EXTERNAL_INCLUDE=%__headers%;%EXTERNAL_INCLUDE%"
set "__headers="
set "LIB=%VCToolsInstallDir%lib\x64;%WindowsSdkDir%Lib\{sdk}\ucrt\x64;%WindowsSdkDir%Lib\{sdk}\um\x64;%LIB%"
set "LIBPATH=%VCToolsInstallDir%lib\x64;%LIBPATH%"
set "PATH=%VCToolsInstallDir%bin\Hostx64\x64;%WindowsSdkVerBinPath%x64;%PATH%"

rem The DLLs that programs load.
set "PATH=%PATH%;%WindowsSdkVerBinPath%x64\ucrt"
{runtime}
exit /b 0

:refuse
echo [ERROR:vcvarsall.bat] cukit installed only MSVC {toolset} for x64 here. Run: vcvarsall.bat x64 1>&2
exit /b 1
