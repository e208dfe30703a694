#include "setup/build_environment.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "install/components.hpp"
#include "os/system.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/build_aids.hpp"
#include "setup/other_toolkits.hpp"

namespace cukit {
namespace {

// This variable lists the defaults that cukit has set, so that a later `cukit env` can tell them from the
// user's own values.
constexpr const char* kDefaultsVariable = "_CUKIT_DEFAULTS";

std::string mark_of_default(const std::string& name, const std::string& value) {
  return hash_of(name + "=" + value).substr(0, 8);
}

// An empty default unsets an earlier one.
void add_defaults(Exports& exports, const std::map<std::string, std::string>& defaults) {
  const std::map<std::string, std::string> present = os::all_variables();
  const Strings earlier = split(os::variable(kDefaultsVariable).value_or(""), ",");
  Strings marks;
  for (const auto& [name, value] : defaults) {
    const bool is_set = present.contains(name);
    if (is_set && !has(earlier, mark_of_default(name, present.at(name)))) continue;
    if (!value.empty()) {
      exports.variables[name] = value;
      marks.push_back(mark_of_default(name, value));
    } else if (is_set) {
      exports.variables[name] = std::nullopt;
    }
  }
  if (!marks.empty()) exports.variables[kDefaultsVariable] = join(marks, ",");
}

// A project that uses vcpkg chooses vcpkg's toolchain file only when none is set.
bool may_use_vcpkg() { return is_file("vcpkg.json") || is_folder("vcpkg"); }

}  // namespace

std::string written_toolchain_file(const std::string& text, std::string_view extension) {
  const Path file = shims_folder() / formatted("toolchain-{}.{}", hash_of(text).substr(0, 10), extension);
  return is_file(file) || try_write_file_atomically(file, text) ? file.string() : "";
}

Exports build_exports(const Toolchain& toolchain, const DropIn& drop_in, const Strings& command) {
  Exports exports = exports_of(toolchain, drop_in);
  add_build_aids(exports, toolchain, command);
  const CmakeSettings settings = cmake_settings(toolchain);
  add_defaults(exports,
               {{"CUDAARCHS", cmake_architectures(settings.architectures)},
                {"TORCH_CUDA_ARCH_LIST", pytorch_architectures(settings.architectures)},
                // Rust's bindgen_cuda asks nvidia-smi without it, and takes one number.
                {"CUDA_COMPUTE_CAP",
                 settings.architectures.empty()
                     ? ""
                     : std::to_string(parse_architecture(settings.architectures.front()).value_or(0))},
                {"CMAKE_GENERATOR", cmake_generator(toolchain)},
                // Recipes for Visual Studio ask for Release with --config, which Ninja ignores.
                {"CMAKE_BUILD_TYPE", lacks_msbuild(toolchain) ? "Release" : ""},
                {"CMAKE_TOOLCHAIN_FILE", may_use_vcpkg() ? ""
                                                         : written_toolchain_file(cmake_environment_file(
                                                               toolchain, drop_in, settings))}});
  return exports;
}

CmakeSettings cmake_settings(const Toolchain& toolchain) {
  CmakeSettings settings{architectures_for_build_tools(toolchain),
                         {{"cudart", ""}, {"cudart_static", ""}, {"cufftw", "cufft"}}};
  for (const Component& component : known_components()) {
    if (!is_part_of_toolkit(component)) continue;
    for (const std::string& library : component.libraries) settings.libraries[library] = component.name;
  }
  return settings;
}

std::string machine_file_for(const DropIn& drop_in) {
  const std::string nvcc = drop_in.nvcc.generic_string();
  if (nvcc.find_first_of("'\r\n") != std::string::npos) return "";
  return written_toolchain_file(formatted("[binaries]\ncuda = '{}'\n", nvcc), "ini");
}

Strings with_machine_file(Strings command, const DropIn& drop_in) {
  if (command.size() < 2 || Path(command[0]).stem() != "meson" || command[1] != "setup" ||
      any_starts_with(command, {"--native-file", "--cross-file"})) {
    return command;
  }
  if (const std::string file = machine_file_for(drop_in); !file.empty())
    command.insert(command.begin() + 2, "--native-file=" + file);
  return command;
}

}  // namespace cukit
