#include "profile/exports.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "detect/cross_host.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::string search_path_text(const Paths& folders, std::string_view separator) {
  Strings texts;
  for (const Path& folder : folders) {
    if (contains(folder.string(), separator)) {
      throw Error(formatted("{} cannot go on a search path, because its name holds `{}`", folder, separator),
                  "move or rename that folder");
    }
    texts.push_back(folder.string());
  }
  return join(texts, separator);
}

}  // namespace

Exports exports_of(const Toolchain& toolchain, const DropIn& drop_in) {
  Exports exports{.variables = toolchain.environment};
  exports.variables["CUDA_HOME"] = drop_in.cuda_home.string();
  exports.variables["CUDA_PATH"] = drop_in.cuda_home.string();
  exports.variables["CUDACXX"] = drop_in.nvcc.string();
  exports.variables["CUDAHOSTCXX"] = toolchain.host.path.string();
  // CMake and Meson prefer these to CUDA_PATH, so they must not go on naming another toolkit.
  for (const char* name : {"CUDAToolkit_ROOT", "CUDA_ROOT"}) {
    if (os::variable(name)) exports.variables[name] = drop_in.cuda_home.string();
  }
  exports.prepended["PATH"] = {drop_in.nvcc.parent_path()};
  if (os::is_windows()) {
    append(exports.prepended["PATH"], dll_folders(toolchain.toolkit));
    // CuPy and PyTorch load DLLs from this one's bin, which a shim lacks.
    exports.variables["CUDA_PATH"] = toolchain.toolkit.root.string();
    if (drop_in.cuda_home == toolchain.toolkit.root)
      exports.variables["PYTORCH_NVCC"] = drop_in.nvcc.string();
  }
  if (!os::is_windows() && toolchain.toolkit.layout != Layout::Debian &&
      !toolchain.toolkit.library_folders.empty()) {
    exports.prepended["LD_LIBRARY_PATH"] = toolchain.toolkit.library_folders;
  }
  return exports;
}

os::EnvironmentChanges compiler_defaults(const HostCompiler& host) {
  os::EnvironmentChanges defaults;
  // Make and setuptools split these at spaces.
  if (os::is_windows() || shell_quoted(host.path.string()) != host.path.string()) return defaults;
  if (!os::variable("CXX")) defaults["CXX"] = host.path.string();
  if (os::variable("CC") || (host.cross_processor.empty() && find_on_path("cc"))) return defaults;
  if (const std::optional<Path> c_compiler = c_compiler_beside(host)) defaults["CC"] = c_compiler->string();
  return defaults;
}

os::EnvironmentChanges applied_exports(const Exports& exports) {
  const std::string_view separator = os::platform().list_separator;
  os::EnvironmentChanges changes = exports.variables;
  for (const auto& [name, folders] : exports.prepended) {
    const std::optional<std::string> present = changes.contains(name) ? changes[name] : os::variable(name);
    std::string value = search_path_text(folders, separator);
    // Without repeats, so that nested commands do not grow it.
    for (const Path& folder : split_search_path(present.value_or(""))) {
      if (!has(folders, folder)) value += formatted("{}{}", separator, folder);
    }
    changes[name] = value;
  }
  for (const auto& [name, folders] : exports.appended) {
    Strings entries =
        split((changes.contains(name) ? changes[name] : os::variable(name)).value_or(""), separator);
    for (const std::string& folder : folders) {
      if (!has(entries, folder)) entries.push_back(folder);
    }
    changes[name] = join(entries, separator);
  }
  return changes;
}

std::string sh_script(const Exports& exports) {
  Strings lines;
  for (const auto& [name, value] : exports.variables) {
    lines.push_back(value ? formatted("export {}={}", shell_quoted(name), shell_quoted(*value))
                          : "unset " + shell_quoted(name));
  }
  for (const auto& [name, folders] : exports.prepended) {
    // An empty entry would put the current folder on the search path.
    lines.push_back(
        formatted(R"(export {0}={1}"${{{0}:+:${0}}}")", name, shell_quoted(search_path_text(folders, ":"))));
  }
  return join(lines, "\n");
}

std::string fish_quoted(std::string_view text) {
  return formatted("'{}'", replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"));
}

std::string fish_script(const Exports& exports) {
  Strings lines;
  for (const auto& [name, value] : exports.variables) {
    lines.push_back(value ? formatted("set -gx {} {};", fish_quoted(name), fish_quoted(*value))
                          : formatted("set -e {};", fish_quoted(name)));
  }
  for (const auto& [name, folders] : exports.prepended) {
    lines.push_back(formatted("set -gx {0} {1} ${0};", name, fish_quoted(search_path_text(folders, ":"))));
  }
  return join(lines, "\n");
}

std::string github_environment(const Exports& exports) {
  Strings lines;
  for (const auto& [name, change] : applied_exports(exports)) {
    const std::string value = change.value_or("");
    // No text holds its own hash, so the value cannot end the block early.
    lines.push_back(contains(value, "\n") ? formatted("{0}<<{1}\n{2}\n{1}", name, hash_of(value), value)
                                          : formatted("{}={}", name, value));
  }
  return join(lines, "\n");
}

std::string github_path(const Exports& exports) {
  std::string lines;
  for (const Path& folder : exports.prepended.at("PATH")) {
    if (!contains(folder.string(), "\n")) lines.insert(0, formatted("{}\n", folder));
  }
  return lines;
}

}  // namespace cukit
