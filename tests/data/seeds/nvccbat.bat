@echo off
rem Compiles.
set "TOOLS=%~dp0tools"
set PATH=%TOOLS%\bin;%PATH%
pushd "%TOOLS%" & call vcvars64.bat >nul 2>&1
popd
if errorlevel 1 exit /b 1
nvcc -O2 ^
  -ccbin "C:\a b" %*
