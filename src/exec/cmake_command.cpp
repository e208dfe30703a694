#include "exec/cmake_command.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "exec/step.hpp"
#include "os/system.hpp"
#include "setup/build_environment.hpp"

namespace cukit {
namespace {

// CMake takes `-G X`, `-GX`, `--config X` and `--config=X`. Removes the option, and returns its last value.
std::optional<std::string> take_cmake_option(Strings& words, const std::string& option) {
  std::optional<std::string> value;
  for (auto word = words.begin(); word != words.end() && *word != "--";) {
    if (*word == option && word + 1 != words.end()) {
      value = word[1];
      word = words.erase(word, word + 2);
    } else if (*word != option && word->starts_with(option.size() == 2 ? option : option + "=")) {
      value = word->substr(option.size() + ((*word)[option.size()] == '=' ? 1 : 0));
      word = words.erase(word);
    } else {
      ++word;
    }
  }
  return value;
}

bool configures(const Strings& words) {
  return !words.empty() && !has(words, "--build") && !has(words, "--install") &&
         !any_starts_with(words, {"-E", "-P", "-N", "-h", "/?", "--help", "--version", "--open", "--workflow",
                                  "--find-package", "--list-presets", "--system-information"});
}

// Ninja Multi-Config keeps what such a recipe goes on to rely on: --config, and a folder for each
// configuration.
void replace_studio_generator(Strings& words, const Build& build) {
  Strings rest = words;
  const std::optional<std::string> generator = take_cmake_option(rest, "-G");
  const std::optional<std::string> platform = take_cmake_option(rest, "-A");
  const bool names_toolset = take_cmake_option(rest, "-T").has_value();
  const bool is_for_studio = generator ? generator->starts_with("Visual Studio") : platform || names_toolset;
  if (!is_for_studio || lower_case(platform.value_or("x64")) != "x64") return;
  words = rest;
  words.insert(words.begin(), {"-G", "Ninja Multi-Config"});
  note_repair(build,
              "took Ninja Multi-Config for Visual Studio's generator, since the compiler has no MSBuild");
}

// A folder that cukit has steered to Ninja holds one configuration, and CMake would ignore a --config for
// another.
void follow_configuration(const os::Command& command, const Build& build) {
  Strings words = command.arguments;
  const std::optional<std::string> folder = take_cmake_option(words, "--build");
  const std::optional<std::string> wanted = take_cmake_option(words, "--config");
  if (!folder || !wanted) return;
  const std::string cache =
      lower_case(replace_all(try_read_file(Path(*folder) / "CMakeCache.txt").value_or(""), "\r", ""));
  if (!contains(cache, "\ncmake_generator:internal=ninja\n") ||
      contains(cache, formatted("\ncmake_build_type:string={}\n", lower_case(*wanted))))
    return;
  if (os::run_attached(
          {command.program, {"-DCMAKE_BUILD_TYPE:STRING=" + *wanted, *folder}, command.environment}) == 0)
    note_repair(build, formatted("configured {} for {}, which --config names", *folder, *wanted));
}

// A preset may name a file too.
bool may_have_own_toolchain_file(const os::Command& command) {
  return !command.environment.contains("CMAKE_TOOLCHAIN_FILE") ||
         any_starts_with(command.arguments,
                         {"--toolchain", "--preset", "-DCMAKE_TOOLCHAIN_FILE", "CMAKE_TOOLCHAIN_FILE"});
}

// Visual Studio's generators learn of the toolkit from cukit's toolchain file alone. Beside the user's own,
// CMake reads it at the start of project(), unless the user has a file for that place too.
Strings arguments_to_include(const Toolchain& toolchain, const DropIn& drop_in) {
  const Path rules =
      written_toolchain_file("if(NOT CMAKE_GENERATOR MATCHES \"^Visual Studio\")\n  return()\nendif()\n" +
                             cmake_environment_file(toolchain, drop_in, cmake_settings(toolchain)));
  const std::string script = written_toolchain_file(
      formatted("if(NOT CMAKE_PROJECT_INCLUDE_BEFORE OR CMAKE_PROJECT_INCLUDE_BEFORE MATCHES "
                "\"/toolchain-[0-9a-f]+[.]cmake$\")\n"
                "  set(CMAKE_PROJECT_INCLUDE_BEFORE \"${{CMAKE_CURRENT_LIST_DIR}}/{}\" CACHE FILEPATH \"\" "
                "FORCE)\nendif()\n",
                rules.filename()));
  return rules.empty() || script.empty() ? Strings() : Strings{"-C", script};
}

}  // namespace

os::Command fitted_cmake_command(os::Command command, const Toolchain& toolchain, const DropIn& drop_in,
                                 const Build& build) {
  if (!os::is_windows() || lower_case(command.program.stem().string()) != "cmake") return command;
  const bool is_configuring = configures(command.arguments);
  if (!lacks_msbuild(toolchain)) {
    if (is_configuring && may_have_own_toolchain_file(command))
      append(command.arguments, arguments_to_include(toolchain, drop_in));
  } else if (build.repairs && is_configuring) {
    replace_studio_generator(command.arguments, build);
  } else if (build.repairs) {
    follow_configuration(command, build);
  }
  return command;
}

}  // namespace cukit
