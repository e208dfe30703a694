#include "setup/project/folder_choice.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "os/system.hpp"
#include "setup/project/project_files.hpp"

namespace cukit {
namespace {

// The current folder comes first. There are none when it has been deleted.
Paths folders_upwards() {
  std::error_code folder_is_gone;
  Paths folders;
  for (Path place = fs::current_path(folder_is_gone); !place.empty() && !has(folders, place);
       place = place.parent_path())
    folders.push_back(place);
  return folders;
}

Path choice_file(const Path& folder) {
  return profile_path(Path("folders") / (hash_of(folder.string()).substr(0, 16) + ".toml"));
}

FolderChoice read_choice(const Path& folder) {
  const toml::table table = read_toml_file(choice_file(folder));
  const TomlReader reader(table);
  if (reader.integer("format").value_or(1) > 1)
    throw reader.error_at("format", "this file is for a newer cukit", "update cukit, or delete the file");
  return {folder, reader.version("cuda"), reader.text("host").value_or(""), reader.texts("components"),
          reader.text("why").value_or("")};
}

}  // namespace

bool is_project_folder(const Path& folder) {
  if (folder == folder.parent_path() || folder == real_path(os::home_folder().value_or(""))) return false;
  if (folder == real_path(TempDir::temporary_folder())) return false;
  return std::ranges::any_of(entries_of(folder), [](const Path& entry) {
    const FileRole role = role_of_file(entry.filename().string());
    return role == FileRole::Build || role == FileRole::CudaSource || entry.filename() == ".git";
  });
}

FolderChoice kept_choice() {
  const Paths folders = folders_upwards();
  if (folders.empty()) return {};
  // Every compile comes here, and most users have no choices.
  if (is_folder(settings_folder() / "profiles/folders") ||
      is_folder(writable_profiles_folder() / "folders")) {
    for (const Path& folder : folders) {
      if (is_file(choice_file(folder)) && (folder == folders.front() || is_project_folder(folder)))
        return read_choice(folder);
      if (is_folder(folder / ".git")) break;
    }
  }
  // People make a build folder inside the project, and work from there.
  const Path& here = folders.front();
  const bool is_build_folder =
      contains(lower_case(here.filename().string()), "build") && is_project_folder(here.parent_path());
  return {.folder = is_build_folder ? here.parent_path() : here};
}

void keep_choice(const FolderChoice& choice) {
  toml::table table{
      {"format", 1}, {"folder", choice.folder.string()}, {"components", toml_array(choice.components)}};
  if (choice.cuda) table.insert("cuda", choice.cuda->string());
  if (!choice.host.empty()) table.insert("host", choice.host);
  if (!choice.why.empty()) table.insert("why", choice.why);
  write_file_atomically(
      choice_file(choice.folder),
      formatted("# cukit's choice for one folder. Delete this file to have it choose again.\n{}\n",
                toml_text(table)));
}

std::optional<VersionFile> find_version_file() {
  for (const Path& folder : folders_upwards()) {
    const Path file = folder / ".cuda-version";
    if (!is_file(file)) continue;
    const std::string text = read_small_file(file, 65'536);
    for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
      const std::string word = lower_case(trim(line.substr(0, line.find('#'))));
      if (word.empty()) continue;
      const std::size_t start = std::min(word.find_first_not_of("cuda-@v "), word.size());
      if (const std::optional<Version> cuda = Version::parse(word.substr(start)))
        return VersionFile{file, *cuda};
      throw Error(formatted("{} does not hold a CUDA release", file),
                  "write one such as 12.6 on its first line, and save it as UTF-8", ExitCode::NoToolchain);
    }
  }
  return std::nullopt;
}

}  // namespace cukit
