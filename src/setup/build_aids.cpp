#include "setup/build_aids.hpp"

#include <array>

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/windows/visual_studio.hpp"
#include "install/uses.hpp"
#include "os/system.hpp"
#include "profile/build_files.hpp"
#include "setup/install_plans.hpp"
#include "setup/python/python_environment.hpp"

namespace cukit {
namespace {

// Prints the version of a Python for x64 that has no headers or no import library.
constexpr const char* kLibpythonQuestion = R"(
import sys
sys.path[:] = filter(None, sys.path)
import os
files = ["include/Python.h", "libs/python%d%d.lib" % sys.version_info[:2]]
is_usual = "AMD64" in sys.version and "free-threading" not in sys.version
if is_usual and not all(os.path.exists(os.path.join(sys.base_prefix, file)) for file in files):
    print("\ncukit-lacks %d.%d.%d" % sys.version_info[:3])
)";

std::optional<Version> version_lacking_libpython(const Path& environment) {
  if (is_file(environment / "include/Python.h") && is_folder(environment / "libs")) return std::nullopt;
  try {
    const Strings words = split(os::capture({python_at(environment), {"-c", kLibpythonQuestion}},
                                            {.timeout = std::chrono::minutes(1)})
                                    .out,
                                " \r\n");
    const auto mark = std::ranges::find(words, "cukit-lacks");
    return words.end() - mark < 2 ? std::nullopt : Version::parse(mark[1]);
  } catch (const Error&) {
    return std::nullopt;  // the command may have nothing to do with this Python
  }
}

std::optional<InstallRequest> libpython_request(const Strings& command) {
  const std::optional<Path> environment = environment_for(command);
  if (!environment) return std::nullopt;
  static std::map<Path, std::optional<Version>> answers;
  if (!answers.contains(*environment)) answers[*environment] = version_lacking_libpython(*environment);
  const std::optional<Version> own = answers[*environment];
  if (!own) return std::nullopt;
  // An extension runs on later updates of the Python that it was built for, but may not on earlier ones.
  return InstallRequest{.spec = {Tool::Libpython, own->first(2)},
                        .suits = [own](const Version& version) { return version <= *own; }};
}

std::optional<Path> aid_in_store(const InstallRequest& request) {
  const std::optional<Installed> installed = find_installed(request);
  if (installed) record_use(installed->folder);
  return installed ? std::optional(installed->folder) : std::nullopt;
}

Paths build_path(const Toolchain& toolchain) {
  const auto own = toolchain.environment.find("PATH");
  return split_search_path(
      (own != toolchain.environment.end() ? own->second : os::variable("PATH")).value_or(""));
}

// A script or a Python build in a CMake project's folder is taken to run it.
bool may_run_cmake(const Strings& command) {
  const Path program = lower_case(command.front());
  if (has(std::array{"cmake", "ctest", "cpack"}, program.stem())) return true;
  const Strings python_builds = {"install", "wheel", "build", "build_ext", "bdist_wheel", "develop", "sync"};
  return is_file("CMakeLists.txt") && (has(std::array{"cmd", "powershell", "pwsh", "bash"}, program.stem()) ||
                                       has(std::array{".bat", ".cmd"}, program.extension()) ||
                                       (starts_with_any(program.stem().string(), {"py", "pip", "uv"}) &&
                                        std::ranges::find_first_of(command, python_builds) != command.end()));
}

bool may_run_ninja(const Toolchain& toolchain, const Strings& command) {
  if (has(std::array{"ninja", "meson"}, Path(lower_case(command.front())).stem())) return true;
  return may_run_cmake(command) &&
         (lacks_msbuild(toolchain) || any_starts_with(command, {"Ninja", "-GNinja"}) ||
          os::variable("CMAKE_GENERATOR").value_or("").starts_with("Ninja"));
}

std::vector<InstallRequest> missing_aids(const Toolchain& toolchain, const Strings& command) {
  std::vector<InstallRequest> missing;
  const Path program = lower_case(command.front());
  for (const auto& [tool, is_needed] :
       {std::pair(Tool::CMake, may_run_cmake(command)), {Tool::Ninja, may_run_ninja(toolchain, command)}}) {
    const bool is_named_by_path = program.has_parent_path() && program.stem() == tool_name(tool);
    if (is_needed && !is_named_by_path && !build_tool_folder(tool, toolchain, command))
      missing.push_back({.spec = {tool}});
  }
  if (const auto request = libpython_request(command); request && !find_installed(*request))
    missing.push_back(*request);
  return missing;
}

}  // namespace

std::optional<Path> build_tool_folder(Tool tool, const Toolchain& toolchain, const Strings& command) {
  Paths folders = build_path(toolchain);
  const std::optional<Path> environment = os::is_windows() ? environment_for(command) : std::nullopt;
  if (environment) folders.push_back(*environment / "Scripts");
  if (const std::optional<Path> program = find_program(tool_name(tool), folders))
    return program->parent_path();
  const std::optional<Path> install = aid_in_store({.spec = {tool}});
  return install ? std::optional(*install / "bin") : std::nullopt;
}

void provide_build_aids(const Toolchain& toolchain, const Strings& command, const Prompts& prompts) {
  if (!os::is_windows()) return;
  const std::vector<InstallRequest> missing = missing_aids(toolchain, command);
  if (missing.empty()) return;
  Strings names;
  for (const InstallRequest& request : missing) {
    names.push_back(request.spec.tool == Tool::Libpython
                        ? formatted("the headers and import library of Python {}", request.spec.version)
                        : request.spec.string());
  }
  const std::string lack = formatted("cukit: this machine lacks {}", join(names, " and "));
  if (prompts.installing != Installing::Allowed) {
    prompts.notify(prompts.how_to_consent.empty()
                       ? lack + "."
                       : formatted("{}; {} to install that.", lack, prompts.how_to_consent));
    return;
  }
  prompts.notify(lack + ".");
  try {
    prompts.install(plans_for(missing, prompts.notify));
  } catch (const Error& error) {
    prompts.notify(
        formatted("cukit: note: {}{}{}", error.what(), error.hint().empty() ? "" : "; ", error.hint()));
  }
}

void add_build_aids(Exports& exports, const Toolchain& toolchain, const Strings& command) {
  if (!os::is_windows()) return;
  for (const Tool tool : {Tool::CMake, Tool::Ninja}) {
    const std::optional<Path> folder = build_tool_folder(tool, toolchain, command);
    if (folder && !has(build_path(toolchain), *folder)) exports.appended["PATH"].push_back(folder->string());
  }
  // cl.exe, setuptools and CMake all read these two, and pyconfig.h names the library.
  const std::optional<InstallRequest> request = libpython_request(command);
  if (const std::optional<Path> libpython = request ? aid_in_store(*request) : std::nullopt) {
    exports.appended["INCLUDE"].push_back(under(*libpython, "include").string());
    exports.appended["LIB"].push_back(under(*libpython, "libs").string());
  }
}

}  // namespace cukit
