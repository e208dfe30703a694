#include "setup/python/python_environment.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::optional<Path> python_in(const Paths& folders) {
  for (const Path& folder : folders) {
    for (const char* name : {"python", "python3"}) {
      if (std::optional<Path> python = find_program(name, {folder})) return python;
    }
  }
  return std::nullopt;
}

std::optional<Path> python_on_path() {
  return python_in(split_search_path(os::variable("PATH").value_or("")));
}

// An installed Python has its library in Lib, and an embedded one in a file such as python312.zip.
bool is_embedded_python(const Path& folder) {
  return os::is_windows() && is_file(folder / "python.exe") &&
         std::ranges::any_of(entries_of(folder), [](const Path& file) {
           return matches_glob(file.filename().string(), "python3*.zip");
         });
}

// The program is not resolved, because an environment's Python is a link that leads out of it.
std::optional<Path> environment_holding(const Path& program) {
  if (!program.has_parent_path()) return std::nullopt;
  const Path folder = real_path(program.parent_path());
  const std::optional<Path> environment = environment_at(folder.parent_path());
  return environment ? environment : environment_at(folder);
}

std::optional<Path> environment_named_by(std::string_view variable) {
  const std::optional<std::string> folder = os::variable(variable);
  return folder ? environment_at(*folder) : std::nullopt;
}

// uv needs no activation: it takes the nearest .venv, also in preference to conda's base environment.
std::optional<Path> environment_that_uv_finds() {
  if (auto active = environment_named_by("VIRTUAL_ENV")) return active;
  if (auto named = environment_named_by("UV_PROJECT_ENVIRONMENT")) return named;
  if (os::variable("CONDA_PREFIX") && os::variable("CONDA_DEFAULT_ENV") != "base") return std::nullopt;
  std::error_code folder_is_gone;
  for (Path folder = fs::current_path(folder_is_gone);; folder = folder.parent_path()) {
    if (auto environment = environment_at(folder / ".venv")) return environment;
    if (folder == folder.parent_path()) return std::nullopt;
  }
}

std::optional<Path> environment_of_uv_command(const Strings& command) {
  std::optional<std::string> python = os::variable("UV_PYTHON");
  for (std::size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    if (word.starts_with("--python=")) python = word.substr(word.find('=') + 1);
    if ((word == "--python" || word == "-p") && index + 1 < command.size()) python = command[index + 1];
  }
  const std::optional<Path> named = python ? environment_holding(python_at(*python)) : std::nullopt;
  return named ? named : environment_that_uv_finds();
}

}  // namespace

Path python_at(const Path& path) { return python_in({path / "bin", path / "Scripts", path}).value_or(path); }

std::optional<Path> environment_at(const Path& folder) {
  const bool is_environment =
      is_file(folder / "pyvenv.cfg") || is_folder(folder / "conda-meta") || is_embedded_python(folder);
  return is_environment ? std::optional(real_path(folder)) : std::nullopt;
}

std::optional<Path> environment_for(const Strings& command) {
  const Path program = command.empty() ? "" : command.front();
  if (auto own = program.stem() == "uv" ? environment_of_uv_command(command) : environment_holding(program)) {
    if (python_at(*own) != *own) return own;
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (auto active = environment_named_by(variable)) return active;
  }
  return environment_holding(python_on_path().value_or(""));
}

Path default_python() {
  if (const std::optional<Path> python = python_on_path()) return *python;
  throw Error("there is no Python on PATH", "activate its environment, or name it with --python PATH");
}

Path python_to_match() {
  const std::optional<Path> environment = environment_for({"uv"});
  return environment ? python_at(*environment) : default_python();
}

bool is_made_by_uv(const Path& environment) {
  return any_starts_with(try_read_lines(environment / "pyvenv.cfg"), {"uv ="});
}

}  // namespace cukit
