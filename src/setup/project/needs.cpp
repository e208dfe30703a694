#include "setup/project/needs.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "setup/project/folder_choice.hpp"
#include "setup/project/project_files.hpp"

namespace cukit {
namespace {

// A huge project is read in part, build files and CUDA sources first. What that misses, the build shows.
constexpr std::size_t kMostFiles = 12'000;
constexpr std::size_t kMostBytes = 48'000'000;
constexpr std::uintmax_t kLargestFile = 1'000'000;

void sort_without_repeats(Strings& words) {
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
}

ProjectNeeds read_project_files(const Path& folder) {
  std::vector<ProjectFile> files = list_project(folder).to_read;
  const auto rank = [](const ProjectFile& file) {
    return std::make_tuple(file.role == FileRole::Source, file.role == FileRole::CudaSource,
                           file.path.native().size(), std::cref(file.path.native()));
  };
  std::ranges::sort(files, {}, rank);
  files.resize(std::min(files.size(), kMostFiles));
  ProjectNeeds needs;
  Strings mentioned;
  std::map<FileRole, ReleaseSign> stated;
  std::size_t bytes = 0;
  for (const ProjectFile& file : files) {
    std::error_code unreadable;
    if (bytes > kMostBytes || fs::file_size(file.path, unreadable) > kLargestFile) continue;
    const std::string content = try_read_file(file.path).value_or("");
    const std::string_view text = without_byte_order_mark(content);
    const std::string name = file.path.lexically_relative(folder).generic_string();
    bytes += text.size();
    if (file.role == FileRole::Build) {
      append(mentioned, read_build_file(text, name, needs));
    } else if (file.role == FileRole::Source || file.role == FileRole::CudaSource) {
      read_source(text, name, needs);
    } else if (ReleaseSign sign = stated_release(text, name);
               !sign.cuda.empty() && sign.cuda > stated[file.role].cuda) {
      stated[file.role] = std::move(sign);
    }
  }
  if (!stated.empty()) needs.hint = stated.begin()->second;
  for (const std::string& component : mentioned) {
    if (has(needs.included, component)) needs.linked.push_back(component);
  }
  for (Strings* const list : {&needs.linked, &needs.included, &needs.fixed_paths})
    sort_without_repeats(*list);
  // A project that names both kinds of a library links the static one only on request.
  const Strings linked = needs.linked;
  std::erase_if(needs.linked, [&](const std::string& name) {
    return name.ends_with("-static") && has(linked, name.substr(0, name.rfind('-')));
  });
  return needs;
}

KeyBuilder key_of_top_files(const Path& folder) {
  KeyBuilder key;
  key.add(folder.string()).add_stamp(folder / ".git/HEAD").add_stamp(folder / ".git/ORIG_HEAD");
  for (const Path& entry : entries_of(folder)) {
    if (role_of_file(entry.filename().string()) != FileRole::None) key.add_stamp(entry);
  }
  return key;
}

}  // namespace

bool ReleaseRange::holds(const Version& cuda) const {
  return cuda.first(2) >= oldest.cuda && (newest.cuda.empty() || cuda.first(2) <= newest.cuda);
}

void ReleaseRange::narrow(const ReleaseRange& other) {
  if (other.oldest.cuda > oldest.cuda) oldest = other.oldest;
  if (!other.newest.cuda.empty() && (newest.cuda.empty() || other.newest.cuda < newest.cuda))
    newest = other.newest;
}

ProjectNeeds needs_of(const Path& folder, bool reads_afresh) {
  if (folder.empty() || !is_project_folder(folder)) return {};
  const Memo memo("project-needs", key_of_top_files(folder));
  if (const std::optional<Strings> fields = reads_afresh ? std::nullopt : memo.recall(10)) {
    const auto sign = [&](std::size_t index) {
      return ReleaseSign{Version::parse(fields->at(index)).value_or(Version()), fields->at(index + 1)};
    };
    return {split(fields->at(0), " "), split(fields->at(1), " "), {sign(2), sign(4)}, sign(6),
            split(fields->at(8), " "), fields->at(9) == "yes"};
  }
  ProjectNeeds needs = read_project_files(folder);
  memo.remember({join(needs.linked, " "), join(needs.included, " "), needs.range.oldest.cuda.string(),
                 needs.range.oldest.why, needs.range.newest.cuda.string(), needs.range.newest.why,
                 needs.hint.cuda.string(), needs.hint.why, join(needs.fixed_paths, " "),
                 needs.includes_fixed_path ? "yes" : "no"});
  return needs;
}

}  // namespace cukit
