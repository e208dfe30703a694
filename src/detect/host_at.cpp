#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/macros.hpp"
#include "detect/places.hpp"
#include "detect/windows/search.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Error not_a_compiler(const std::string& problem) {
  return Error(problem, "`cukit detect` lists the compilers here; `cukit install gcc` adds one",
               ExitCode::NoToolchain);
}

// A C driver compiles C++ but does not link its library.
Path cxx_compiler_beside(const Path& program) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kCxxNames = {
      {{"clang", "clang++"}, {"gcc", "g++"}, {"icx", "icpx"}, {"icc", "icpc"}, {"cc", "c++"}}};
  const std::string name = program.filename().string();
  if (contains(name, "++")) return program;
  for (const auto& [c, cxx] : kCxxNames) {
    const std::size_t at = name.rfind(c);
    if (at == std::string::npos) continue;
    Path sibling = program.parent_path() / std::string(name).replace(at, c.size(), cxx);
    if (os::is_executable(sibling)) return sibling;
  }
  return program;
}

Path compiler_named_by(const Path& path) {
  if (is_folder(path)) {
    for (const char* name : {"g++", "clang++", "icpx", "icpc", "c++"}) {
      if (const auto program = find_program(name, {path, path / "bin"})) return *program;
    }
    throw not_a_compiler(formatted("{} holds no C++ compiler", path));
  }
  if (os::is_executable(path)) return cxx_compiler_beside(behind_launcher(path));
  throw not_a_compiler(formatted("{} {}", path, is_file(path) ? "is not executable" : "does not exist"));
}

// Returns "native", or the processor of a cross compiler that nvcc can use, or else "foreign".
std::string system_built_for(const Macros& macros) {
  if (macros.contains("_WIN32")) return "foreign";
  if (!macros.contains("__BYTE_ORDER__") || macros.contains(formatted("__{}__", os::platform().processor)))
    return "native";
  const bool is_arm_linux =
      macros.contains("__AARCH64EL__") && macros.contains("__linux__") && !macros.contains("__ANDROID__");
  return is_arm_linux ? "aarch64" : "foreign";
}

// The family, the version and the system that it builds for.
Strings ask_compiler(const Path& program) {
  const os::Completed run = os::capture({program, {"-x", "c++", "-E", "-dM", "/dev/null"}, {{"LC_ALL", "C"}}},
                                        {.timeout = std::chrono::seconds(30)});
  if (contains(run.err, "cc1plus")) {
    throw Error(formatted("{} cannot compile C++: its cc1plus is missing", program),
                "install the g++ of the same version, or run `cukit install gcc`", ExitCode::NoToolchain);
  }
  const Macros macros = parse_macros(run.out);
  const std::optional<HostCompiler> host = identify_compiler(macros);
  if (!host) {
    const std::string_view said = trim(std::string_view(run.err).substr(0, run.err.find('\n')));
    throw not_a_compiler(formatted("{} does not answer as GCC, Clang or an Intel compiler does{}{}", program,
                                   said.empty() ? "" : ": ", said.substr(0, 200)));
  }
  return {std::string(name_of(host->family)), host->version.string(), system_built_for(macros)};
}

// The family, version and path, then the script and its arguments.
HostCompiler remembered_windows_host(const Path& path) {
  const Memo memo("windows-host", KeyBuilder().add_stamp(path));
  if (const std::optional<Strings> known = memo.recall(4);
      known && ((*known)[3].empty() || is_file((*known)[3]))) {
    HostCompiler host{*parse_family((*known)[0]), *Version::parse((*known)[1]), (*known)[2]};
    if (!(*known)[3].empty())
      host.script = EnvironmentScript{(*known)[3], {known->begin() + 4, known->end()}};
    return host;
  }
  HostCompiler host = windows_host_at(path);
  const EnvironmentScript script = host.script.value_or(EnvironmentScript());
  Strings fields = {std::string(name_of(host.family)), host.version.string(), host.path.string(),
                    script.file.string()};
  append(fields, script.arguments);
  // A folder's stamp does not show that the compiler in it has changed.
  if (is_file(path)) memo.remember(fields);
  return host;
}

}  // namespace

HostCompiler host_at(const Path& program) {
  if (program.empty()) throw not_a_compiler("the host compiler's path is empty");
  const std::optional<Path> on_path =
      program.has_parent_path() ? std::nullopt : find_on_path(program.string());
  if (os::is_windows()) return remembered_windows_host(fs::absolute(on_path.value_or(program)));
  // Links stay as they are: Clang takes its language from the name that it is called by.
  const Path path = compiler_named_by(fs::absolute(on_path.value_or(program)));
  const Memo memo("host", KeyBuilder().add_stamp(path));
  std::optional<Strings> fields = memo.recall(3);
  if (!fields) {
    fields = ask_compiler(path);
    memo.remember(*fields);
  }
  const std::string& system = (*fields)[2];
  if (system == "foreign") throw not_a_compiler(formatted("{} builds for another system", path));
  return {*parse_family((*fields)[0]), *Version::parse((*fields)[1]), path, std::nullopt,
          system == "native" ? "" : system};
}

std::string answer_of(const HostCompiler& compiler, const std::string& question) {
  return std::string(
      trim(os::capture({compiler.path, {question}}, {.timeout = std::chrono::seconds(30)}).out));
}

}  // namespace cukit
