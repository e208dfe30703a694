#include "compile/arguments/build_request.hpp"

#include <array>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/arguments/invocation.hpp"
#include "detect/architectures.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Error missing_file(const Path& file) {
  if (is_folder(file)) return Error(formatted("{} is a folder", file), "name the .cu files in it");
  Strings neighbours;
  for (const Path& entry : entries_of(file.has_parent_path() ? file.parent_path() : ".")) {
    neighbours.push_back(entry.filename().string());
  }
  const std::optional<std::string> meant = closest_match(file.filename().string(), neighbours);
  return Error(formatted("there is no file {}", file),
               meant ? formatted("did you mean {}?", file.parent_path() / *meant)
                     : "check its name, and the folder that you are in");
}

// Wheels have only the versioned file. A library that the toolkit lacks is left out: its header may be
// behind a condition, and if it is not, the compiler's error says what to install.
Strings link_arguments(const std::string& library, const Paths& folders) {
  if (library == "cuda") return {"-lcuda"};
  for (const Path& folder : folders) {
    const std::string plain = os::is_windows() ? library + ".lib" : "lib" + library + ".so";
    if (is_file(folder / plain)) return {"-l" + library};
    for (const Path& file : entries_of(folder)) {
      if (file.filename().string().starts_with(plain + ".")) return {"-l:" + file.filename().string()};
    }
  }
  return {};
}

// pip's libraries for Windows have headers and DLLs alone. The linker would only list missing symbols.
void refuse_lone_dll(const std::string& library, const Toolkit& toolkit) {
  for (const Path& folder : dll_folders(toolkit)) {
    for (const Path& file : entries_of(folder)) {
      if (!matches_glob(file.filename().string(), library + "64_*.dll")) continue;
      throw Error(
          formatted("{} has {} but no {}.lib, so no program can link it", toolkit.root, file.filename(),
                    library),
          formatted("run `cukit install cuda@{} --source nvidia --with {}`, and choose that toolkit with "
                    "`cukit config --cuda`",
                    toolkit.version.first(2), library),
          ExitCode::NoToolchain);
    }
  }
}

Strings library_arguments(const Strings& libraries, const Toolkit& toolkit, bool user_links_more) {
  Strings arguments;
  for (const std::string& library : libraries) {
    const Strings words = link_arguments(library, toolkit.library_folders);
    if (words.empty() && os::is_windows() && !user_links_more) refuse_lone_dll(library, toolkit);
    append(arguments, words);
  }
  if (arguments.empty() && !user_links_more) return {};
  for (const Path& folder : toolkit.library_folders) {
    arguments.push_back("-L" + folder.string());
    if (!os::is_windows()) append(arguments, {"-Xlinker", linker_word("-rpath=" + folder.string())});
  }
  // The older kind of run path also serves the libraries that those libraries load.
  if (!os::is_windows()) append(arguments, {"-Xlinker", "--disable-new-dtags"});
  return arguments;
}

}  // namespace

Path usual_output(const Path& source, Emit emit) {
  const std::array<std::string_view, 5> endings = {
      ".ptx", ".cubin", ".fatbin", os::is_windows() ? ".obj" : ".o", os::platform().executable_suffix};
  return formatted("{}{}", source.stem(), endings.at(static_cast<std::size_t>(emit)));
}

Path output_of(const BuildRequest& request) {
  return request.output.value_or(usual_output(request.files.front(), request.emit));
}

void check_build_request(const BuildRequest& request) {
  for (const Path& file : request.files) {
    if (!is_file(file)) throw missing_file(file);
  }
  if (request.output && request.emit != Emit::Executable && request.files.size() > 1) {
    throw Error("-o names one output, but each file gives its own",
                "leave out -o, or build one file at a time", ExitCode::Usage);
  }
  const Path output = output_of(request);
  if (is_folder(output)) throw Error(formatted("the output {} is a folder", output), "name another with -o");
  if (output.has_parent_path() && !is_folder(output.parent_path())) {
    throw Error(formatted("there is no folder {} for the output", output.parent_path()), "make it first");
  }
  const auto is_output = [&](const Path& file) { return real_path(file) == real_path(output); };
  const bool is_source =
      is_file(output) && has(Strings{".cu", ".cuh", ".cpp", ".c", ".h"}, output.extension().string());
  if (is_source || std::ranges::any_of(request.files, is_output)) {
    throw Error(formatted("the output would overwrite the source {}", output), "name another with -o",
                ExitCode::Usage);
  }
}

Strings build_arguments(const BuildRequest& request, const BuildNeeds& needs, const Toolkit& toolkit) {
  const Invocation users = whole_invocation(request.nvcc_arguments);
  constexpr std::array kPhases = {"-ptx", "-cubin", "-fatbin", "-c"};
  Strings arguments;
  if (request.emit != Emit::Executable)
    arguments.emplace_back(kPhases.at(static_cast<std::size_t>(request.emit)));
  if (!users.names_architecture()) {
    Strings architectures = needs.architectures;
    if (request.emit == Emit::Ptx || request.emit == Emit::Cubin)
      architectures.resize(std::min<std::size_t>(architectures.size(), 1));
    append(arguments, architecture_arguments(architectures));
  }
  const auto is_cuda = [](const Path& file) { return file.extension() == ".cu"; };
  if (request.emit == Emit::Executable && std::ranges::count_if(request.files, is_cuda) > 1 &&
      !users.has("--relocatable-device-code")) {
    arguments.emplace_back("-rdc=true");  // so that one file's kernels can call another's functions
  }
  for (const Path& file : request.files) arguments.push_back(file.string());
  if (!users.has("--output-file") && (request.files.size() == 1 || request.emit == Emit::Executable)) {
    append(arguments, {"-o", output_of(request).string()});
  }
  append(arguments, request.nvcc_arguments);
  if (request.emit == Emit::Executable) {
    append(arguments,
           library_arguments(needs.libraries, toolkit, users.has("--library") || users.has("--cudart")));
  }
  return arguments;
}

std::string linker_word(const std::string& word) {
  return replace_all(replace_all(replace_all(shell_quoted(word), "\\", "\\\\"), ",", "\\,"), "\"", "\\\"");
}

Strings architectures_for(const std::vector<Gpu>& gpus, const std::vector<int>& known) {
  std::set<int> wanted;
  for (const Gpu& gpu : gpus) wanted.insert(gpu.arch);
  Strings architectures;
  for (const int arch : wanted) {
    int best = known.empty() ? arch : 0;
    for (const int candidate : known) best = candidate <= arch ? std::max(best, candidate) : best;
    const std::string name = formatted("{}_{}", best == arch ? "sm" : "compute", best);
    if (best != 0 && !has(architectures, name)) architectures.push_back(name);
  }
  return architectures;
}

}  // namespace cukit
