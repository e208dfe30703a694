# Turns every file in a folder into a row {name, text} of embedded_facts.inc, for src/base/facts.cpp.
function(cukit_embed_facts target folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(arrays "")
  set(rows "")
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/${folder} ${file})
    string(MD5 id ${name})
    file(READ ${file} bytes HEX)
    # An array, not a string literal: MSVC limits the length of those.
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND arrays "constexpr char kText${id}[] = {${bytes}};\n")
    string(APPEND rows "    {\"${name}\", {kText${id}, sizeof kText${id}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded_facts.inc
    CONTENT "@arrays@const std::initializer_list<EmbeddedFile> kEmbeddedFiles = {\n@rows@};\n" @ONLY)
  set_source_files_properties(src/base/facts.cpp PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
