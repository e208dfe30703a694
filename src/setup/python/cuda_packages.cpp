#include "setup/python/cuda_packages.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "os/process.hpp"

namespace cukit {
namespace {

constexpr const char* kFoldersQuestion = R"(
import sys
sys.path[:] = filter(None, sys.path)
import os, sysconfig
fields = ["cukit-folders", sysconfig.get_path("purelib"), sysconfig.get_path("scripts"), sys.prefix]
sys.stdout.buffer.write(b"\0" + b"".join(os.fsencode(field) + b"\0" for field in fields))
)";

// By name, in lower case and with underscores. pip writes NAME-VERSION.dist-info, and conda
// NAME-VERSION-BUILD.json.
std::map<std::string, Version> installed_versions(const PythonFolders& python) {
  Paths records = entries_of(python.site_packages);
  if (python.environment) append(records, entries_of(*python.environment / "conda-meta"));
  std::map<std::string, Version> versions;
  for (const Path& record : records) {
    if (record.extension() != ".dist-info" && record.extension() != ".json") continue;
    Strings words = split(lower_case(record.stem().string()), "-");
    if (record.extension() == ".json" && !words.empty()) words.pop_back();
    if (words.size() < 2) continue;
    Strings numbers = split(words.back(), ".");
    numbers.resize(std::min<std::size_t>(numbers.size(), 2));
    words.pop_back();
    versions[join(words, "_")] = Version::parse(join(numbers, ".")).value_or(Version());
  }
  return versions;
}

// What the row's installed packages say of CUDA, each an empty version if it says nothing.
std::vector<Version> cuda_told_by(const TomlReader& row, const std::map<std::string, Version>& installed) {
  const std::string tells = row.text("tells").value_or("");
  std::vector<Version> told;
  for (const std::string& pattern : row.texts("records")) {
    for (const auto& [name, version] : installed) {
      const std::string major = name.substr(std::min(pattern.find('{'), name.size()), 2);
      if (name != replace_all(pattern, "{major}", major)) continue;
      told.push_back(tells.empty() ? Version::parse(major).value_or(Version())
                                   : version.first(tells == "major" ? 1 : 2));
    }
  }
  return told;
}

}  // namespace

PythonFolders folders_of_python(const Path& python) {
  const Path program = python_at(python);
  const std::string hint = "name a working Python, or its environment, with --python PATH";
  if (program.has_parent_path() ? !is_file(program) : !find_on_path(program.string()))
    throw Error(formatted("there is no Python at {}", program), hint);
  const os::Completed answer = os::capture({.program = program, .arguments = {"-c", kFoldersQuestion}},
                                           {.timeout = std::chrono::minutes(1)});
  // A start-up script of the environment may print something first.
  const Strings fields = split(answer.out, std::string_view("\0", 1));
  const auto start = std::ranges::find(fields, "cukit-folders");
  if (!answer.succeeded() || fields.end() - start < 4) {
    // Another kind of program quotes the question in its complaint.
    const std::string_view said = contains(answer.err, "cukit-folders") ? "" : trim(answer.err);
    throw Error(formatted("{} does not answer as Python does{}{}", program, said.empty() ? "" : ": ", said),
                hint);
  }
  return {real_path(start[1]), start[2], environment_at(start[3])};
}

CudaPackages cuda_packages_in(const PythonFolders& python) {
  const std::map<std::string, Version> installed = installed_versions(python);
  const toml::table facts = load_facts("python");
  CudaPackages packages;
  for (const TomlReader& row : TomlReader(facts).tables("package")) {
    const std::vector<Version> told = cuda_told_by(row, installed);
    if (told.empty()) continue;
    packages.titles.push_back(row.required_text("title"));
    // An upgrade leaves earlier wheels behind, so a later row may only narrow what an earlier one has said.
    for (const Version& cuda : told) {
      if (cuda.size() > packages.cuda.size() && cuda.matches(packages.cuda)) packages.cuda = cuda;
    }
    if (const std::optional<std::string> variable = row.text("variable"))
      packages.variables.push_back(*variable);
    // conda installs the libraries that its packages need.
    if (installed.contains("cuda_version") || !row.has("loaded_by")) continue;
    packages.components_by_module[row.required_text("loaded_by")] = row.texts("components");
    for (const std::string& component : row.texts("components")) {
      if (!has(packages.components, component)) packages.components.push_back(component);
    }
  }
  return packages;
}

}  // namespace cukit
