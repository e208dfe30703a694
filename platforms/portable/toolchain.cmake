# Builds a program that runs on glibc 2.28 and later, with conda-forge's GCC and sysroot in $CUKIT_PORTABLE_GCC.
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_CXX_COMPILER $ENV{CUKIT_PORTABLE_GCC}/bin/${triple}-g++)
set(multiarch ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_LIBRARY_PATH /usr/lib/${multiarch})

# conda's specs file would put its own lib folder on the program's run path; GCC's built-in specs do not.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${CMAKE_BINARY_DIR}/built-in.specs)
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"-specs=${CMAKE_BINARY_DIR}/built-in.specs\"")

# The libraries' headers alone: /usr/include itself would bring this machine's glibc along.
set(CMAKE_INCLUDE_PATH ${CMAKE_BINARY_DIR}/portable-headers)
foreach(name IN ITEMS fmt toml++ nlohmann CLI xxhash.h zstd.h zstd_errors.h openssl ${multiarch}/openssl)
  file(COPY /usr/include/${name} DESTINATION ${CMAKE_INCLUDE_PATH})
endforeach()

# Added once the program's target exists.
if(NOT TARGET cukit AND CMAKE_PROJECT_NAME STREQUAL "cukit")
  cmake_language(EVAL CODE "cmake_language(DEFER CALL target_sources cukit PRIVATE
                                           [[${CMAKE_CURRENT_LIST_DIR}/newer_glibc.cpp]])")
endif()
