# The libraries that cukit preloads. It carries their bytes, and so stays one file.
function(cukit_add_preload name)
  add_library(cukit_${name} MODULE ${name}.cpp ${ARGN})
  target_compile_options(cukit_${name} PRIVATE $<TARGET_PROPERTY:cukit_settings,INTERFACE_COMPILE_OPTIONS>)
  target_compile_options(cukit_${name} PRIVATE -O2 -g0 -fno-exceptions -fno-rtti -fno-stack-protector
    -fno-sanitize=all -fno-lto -fvisibility=hidden -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
  target_link_options(cukit_${name} PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,undefs)
  set_target_properties(cukit_${name} PROPERTIES UNITY_BUILD OFF)

  add_custom_command(OUTPUT ${name}_library.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DLIBRARY=$<TARGET_FILE:cukit_${name}>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS cukit_${name} embed.cmake)
  add_library(cukit_${name}_bytes OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}_library.cpp)
  set_property(GLOBAL APPEND PROPERTY CUKIT_MODULES cukit_${name}_bytes)
endfunction()

cukit_add_preload(pause)
cukit_add_preload(quiet huge_pages.cpp)
cukit_add_preload(redirect)
# Before glibc 2.34, dlsym is in a library that not every program loads.
target_link_options(cukit_redirect PRIVATE LINKER:--no-as-needed -l:libdl.so.2)
