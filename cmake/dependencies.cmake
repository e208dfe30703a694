# The libraries that cukit is built with, as the interface target cukit_dependencies.
add_library(cukit_dependencies INTERFACE)

# Header-only use keeps these out of the program's run-time needs.
foreach(header IN ITEMS fmt/core.h toml++/toml.h nlohmann/json.hpp CLI/CLI.hpp xxhash.h zstd.h)
  string(MAKE_C_IDENTIFIER "CUKIT_DIR_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  target_include_directories(cukit_dependencies SYSTEM INTERFACE ${${folder}})
endforeach()
target_compile_definitions(cukit_dependencies INTERFACE FMT_HEADER_ONLY=1 TOML_HEADER_ONLY=0)

find_package(Threads REQUIRED)
find_library(CUKIT_ZSTD NAMES libzstd.a zstd_static zstd REQUIRED)
target_link_libraries(cukit_dependencies INTERFACE ${CUKIT_ZSTD} Threads::Threads)
