#include "profile/build_files.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

std::string cmake_word(const Path& path) {
  std::string word = "\"";
  for (const char letter : path.generic_string()) {
    if (letter == '\\' || letter == '"' || letter == '$' || letter == '@') word += '\\';
    word += letter;
  }
  return word + '"';
}

std::string cmake_architectures(const Strings& architectures) {
  Strings names;
  for (const std::string& name : architectures) {
    names.push_back(name.substr(name.find('_') + 1) + (name.starts_with("compute_") ? "-virtual" : ""));
  }
  return join(names, " ");
}

std::string meson_word(const Path& path) {
  // Meson doubles every backslash of a machine file before it reads it, so nothing can be escaped.
  const std::string text = path.generic_string();
  if (text.find_first_of("'\r\n") != std::string::npos) {
    throw Error(formatted("a Meson file cannot hold the path {}, which has a quote or a line break", path),
                "run `cukit exec -- meson setup FOLDER` instead");
  }
  return formatted("'{}'", text);
}

}  // namespace

std::string cmake_toolchain_file(const Toolchain& toolchain, const DropIn& drop_in) {
  Strings lines = {
      "# Written by `cukit env --format cmake`, for `cmake --toolchain FILE`.",
      formatted("set(CMAKE_CUDA_COMPILER {})", cmake_word(drop_in.nvcc)),
      formatted("set(CMAKE_CUDA_HOST_COMPILER {})", cmake_word(toolchain.host.path)),
      formatted("set(CUDAToolkit_ROOT {})", cmake_word(toolchain.toolkit.root)),
      "if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})",
      formatted("  set(CMAKE_CXX_COMPILER {})", cmake_word(toolchain.host.path)),
      "endif()",
  };
  if (!toolchain.architectures.empty()) {
    append(lines,
           {"if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})",
            formatted("  set(CMAKE_CUDA_ARCHITECTURES {})", cmake_architectures(toolchain.architectures)),
            "endif()"});
  }
  return join(lines, "\n");
}

std::string meson_native_file(const Toolchain& toolchain, const DropIn& drop_in) {
  return formatted(
      "# Written by `cukit env --format meson`, for `meson setup --native-file FILE`.\n"
      "[binaries]\ncuda = {}\ncpp = {}",
      meson_word(drop_in.nvcc), meson_word(toolchain.host.path));
}

}  // namespace cukit
