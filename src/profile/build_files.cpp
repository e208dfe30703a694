#include "profile/build_files.hpp"

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/cross_host.hpp"
#include "detect/names.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/visual_studio.hpp"
#include "os/system.hpp"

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

// A cross build's C and C++ must be for the target too, whatever CC and CXX say.
std::string cmake_cross_rules(const HostCompiler& host) {
  if (host.cross_processor.empty()) return "";
  std::string text =
      formatted("set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR {})\n", host.cross_processor);
  for (const auto& [language, compiler] : {std::pair("C", c_compiler_beside(host)), {"CXX", host.path}}) {
    if (!compiler) continue;
    text += formatted("if(NOT DEFINED CMAKE_{0}_COMPILER)\n  set(CMAKE_{0}_COMPILER {1})\nendif()\n",
                      language, cmake_word(*compiler));
  }
  return text;
}

// Gives "v143,version=14.39.33519", or nothing for a Visual Studio's default toolset.
std::string msbuild_toolset(const Path& compiler, const Path& studio) {
  const std::optional<Path> folder = toolset_folder_of(compiler);
  const Paths compilers = compilers_of_studio(studio);
  if (!folder || compilers.empty() || toolset_folder_of(compilers.front()) == folder) return "";
  const int series = Version::parse(folder->filename().string()).value_or(Version()).part(1) / 10;
  // v143 spans 14.3x and 14.4x.
  return formatted("v14{},version={}", series == 4 ? 3 : series, folder->filename());
}

// Gives 17 for a compiler of Visual Studio 2022, and 0 for one that is of none from 2017 on.
int studio_major(const Toolchain& toolchain) {
  const auto version = toolchain.environment.find("VISUALSTUDIOVERSION");
  if (!toolset_folder_of(toolchain.host.path) || version == toolchain.environment.end()) return 0;
  return Version::parse(version->second.value_or("")).value_or(Version()).part(0);
}

// config/visual_studio.cmake does the work, with the facts that these first lines give it.
std::string cmake_studio_rules(const Toolchain& toolchain, const DropIn& drop_in) {
  if (!os::is_windows()) return "";
  std::string text = formatted("set(_cukit_cuda_home {})\n", cmake_word(drop_in.cuda_home));
  const std::optional<Path> studio = studio_around(toolchain.host.path);
  if (studio && studio_major(toolchain) > 0) {
    text += formatted("set(_cukit_studio {})\nset(_cukit_studio_major {})\nset(_cukit_msvc_toolset {})\n",
                      cmake_word(*studio), studio_major(toolchain),
                      cmake_word(msbuild_toolset(toolchain.host.path, *studio)));
  }
  return text.append(embedded_file("visual_studio.cmake"));
}

// config/toolchain.cmake does the work, with the facts that these first lines give it.
std::string cmake_toolkit_rules(const Toolchain& toolchain, const DropIn& drop_in,
                                const CmakeSettings& settings) {
  const Toolkit& toolkit = toolchain.toolkit;
  std::string text = cmake_cross_rules(toolchain.host);
  text += formatted("set(_cukit_toolkit \"{}\")\nset(_cukit_architectures \"{}\")\n", title_of(toolkit),
                    cmake_architectures(settings.architectures));
  // Windows has no system folder in which another toolkit's libraries could lie.
  if (!os::is_windows()) {
    text += formatted("set(_cukit_shim {})\n", cmake_word(drop_in.cuda_home));
    text += formatted("set(_cukit_root {})\n", cmake_word(toolkit.root));
    text += "set(_cukit_include_folders";
    for (const Path& folder : toolkit.include_folders) text += "\n  " + cmake_word(folder);
    text += ")\nset(_cukit_library_folders";
    for (const Path& folder : toolkit.library_folders) text += "\n  " + cmake_word(folder);
    text += formatted("\n  {})\nset(_cukit_libraries", cmake_word(toolkit.root / "extras/CUPTI/lib64"));
    for (const auto& [library, component] : settings.libraries)
      text += formatted("\n  {}={}", library, component);
    text += ")\n";
  }
  return text.append(embedded_file("toolchain.cmake"));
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

std::string cmake_architectures(const Strings& architectures) {
  Strings names;
  for (const std::string& name : architectures) {
    const std::string number = name.substr(name.find('_') + 1);
    // CMake's plain number brings PTX with it.
    if (name.starts_with("sm_")) {
      names.push_back(number);
    } else if (!has(architectures, "sm_" + number)) {
      names.push_back(number + "-virtual");
    }
  }
  return join(names, ";");
}

std::string pytorch_architectures(const Strings& architectures) {
  const toml::table facts = load_facts("gpus");
  const std::vector<std::int64_t> unknown = TomlReader(facts).integers("unknown_to_pytorch");
  Strings names;
  for (const std::string& name : architectures) {
    const int number = parse_architecture(name).value_or(0);
    const std::string variant = name.substr(name.find_last_of("0123456789") + 1);
    const std::string ptx = formatted("compute_{}{}", number, variant);
    // A lone architecture gets its PTX, as it does from nvcc.
    const bool with_ptx = has(architectures, ptx) || architectures.size() == 1;
    const std::string word = formatted("{}.{}{}{}", number / 10, has(unknown, number) ? 0 : number % 10,
                                       variant, with_ptx ? "+PTX" : "");
    if (!has(names, word)) names.push_back(word);
  }
  return join(names, ";");
}

bool lacks_msbuild(const Toolchain& toolchain) {
  const std::optional<Path> studio =
      toolset_folder_of(toolchain.host.path) ? studio_around(toolchain.host.path) : std::nullopt;
  return studio && !is_folder(*studio / "MSBuild");
}

std::string cmake_generator(const Toolchain& toolchain) {
  if (lacks_msbuild(toolchain)) return "Ninja";
  const std::map<int, int> years = {{15, 2017}, {16, 2019}, {17, 2022}, {18, 2026}};
  const int major = studio_major(toolchain);
  if (!years.contains(major)) return "";
  const auto is_newer = [&](const VisualStudio& studio) { return studio.version.part(0) > major; };
  if (std::ranges::none_of(find_visual_studios(), is_newer)) return "";
  return formatted("Visual Studio {} {}", major, years.at(major));
}

std::string cmake_toolchain_file(const Toolchain& toolchain, const DropIn& drop_in,
                                 const CmakeSettings& settings) {
  const Strings lines = {"# Written by `cukit env --format cmake`, for `cmake --toolchain FILE`.",
                         formatted("set(CMAKE_CUDA_COMPILER {})", cmake_word(drop_in.nvcc)),
                         formatted("set(CMAKE_CUDA_HOST_COMPILER {})", cmake_word(toolchain.host.path)),
                         formatted("set(CUDAToolkit_ROOT {})", cmake_word(toolchain.toolkit.root)),
                         "if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})",
                         formatted("  set(CMAKE_CXX_COMPILER {})", cmake_word(toolchain.host.path)),
                         "endif()",
                         std::string(trim(cmake_toolkit_rules(toolchain, drop_in, settings) +
                                          cmake_studio_rules(toolchain, drop_in)))};
  return join(lines, "\n");
}

std::string cmake_environment_file(const Toolchain& toolchain, const DropIn& drop_in,
                                   const CmakeSettings& settings) {
  return formatted(
      R"cmake(# Written by cukit, for the variable CMAKE_TOOLCHAIN_FILE.
set(_cukit_nvcc "$ENV{{CUDACXX}}")
if(CMAKE_CUDA_COMPILER)
  set(_cukit_nvcc "${{CMAKE_CUDA_COMPILER}}")
endif()
if(CMAKE_HOST_WIN32)
  file(TO_CMAKE_PATH "${{_cukit_nvcc}}" _cukit_nvcc)
endif()
# Under `cukit exec` the usual fixed path means this toolkit too.
if(DEFINED ENV{{_CUKIT_REDIRECT}})
  string(REGEX REPLACE "^/usr/local/cuda/+bin/nvcc$" "nvcc" _cukit_nvcc "${{_cukit_nvcc}}")
  if(CUDAToolkit_ROOT MATCHES "^/usr/local/cuda/?$")
    set(CUDAToolkit_ROOT {1})
  endif()
endif()
if(NOT _cukit_nvcc STREQUAL {0} AND NOT _cukit_nvcc MATCHES "^(nvcc)?$|cukit-nvcc")
  return()
endif()
if(NOT DEFINED CUDAToolkit_ROOT)
  set(CUDAToolkit_ROOT {1})
elseif(NOT CUDAToolkit_ROOT STREQUAL {1} AND NOT CUDAToolkit_ROOT STREQUAL {2})
  return()
endif()
{3})cmake",
      cmake_word(drop_in.nvcc), cmake_word(toolchain.toolkit.root), cmake_word(drop_in.cuda_home),
      cmake_toolkit_rules(toolchain, drop_in, settings) + cmake_studio_rules(toolchain, drop_in));
}

std::string meson_machine_file(const Toolchain& toolchain, const DropIn& drop_in) {
  const std::string& processor = toolchain.host.cross_processor;
  std::string text = formatted(
      "# Written by `cukit env --format meson`, for `meson setup --{}-file FILE`.\n"
      "[binaries]\ncuda = {}\ncpp = {}",
      processor.empty() ? "native" : "cross", meson_word(drop_in.nvcc), meson_word(toolchain.host.path));
  if (processor.empty()) return text;
  if (const std::optional<Path> c_compiler = c_compiler_beside(toolchain.host))
    text += "\nc = " + meson_word(*c_compiler);
  return text +
         formatted("\n[host_machine]\nsystem = 'linux'\ncpu_family = '{0}'\ncpu = '{0}'\nendian = 'little'",
                   processor);
}

}  // namespace cukit
