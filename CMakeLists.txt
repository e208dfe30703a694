cmake_minimum_required(VERSION 3.22)

# This comes first, because vcpkg installs its packages during project().
option(CUKIT_TESTS "Build the unit tests, which need GoogleTest" OFF)
if(CUKIT_TESTS)
  list(APPEND VCPKG_MANIFEST_FEATURES tests)
endif()

project(cukit VERSION 1.0.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(CUKIT_SYSTEM_LIBRARIES "Use the system's libraries; OFF makes the stand-alone program" ON)
option(CUKIT_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/embed_facts.cmake)

# A folder can include the headers of those that it USES, and of those that they use.
cukit_add_headers(os)
cukit_add_module(base USES os)
cukit_add_module(net USES base)
cukit_add_module(detect USES base)
cukit_add_module(profile USES detect)
cukit_add_module(cache USES net)
cukit_add_module(run USES cache)
cukit_add_module(install USES net detect)
cukit_add_module(compat USES profile)
cukit_add_module(compile USES run profile)
cukit_add_module(doctor USES compat install)
cukit_add_module(setup USES compile doctor)
cukit_add_module(exec USES setup)
cukit_add_module(upkeep USES exec)
cukit_add_module(cli USES upkeep)
if(WIN32)
  add_subdirectory(platforms/windows)
else()
  add_subdirectory(platforms/linux)
endif()
cukit_embed_facts(cukit_base config)

add_executable(cukit src/main.cpp)
cukit_link_modules(cukit)
# Started under this second name, the program is the drop-in for nvcc.
add_custom_command(TARGET cukit POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E $<IF:$<BOOL:${WIN32}>,copy,create_symlink> $<TARGET_FILE_NAME:cukit>
          cukit-nvcc${CMAKE_EXECUTABLE_SUFFIX}
  WORKING_DIRECTORY $<TARGET_FILE_DIR:cukit>)

include(cmake/install.cmake)

if(CUKIT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
