#include "install/moves.hpp"

#include "base/byte_streams.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "install/conda/compiler_setup.hpp"
#include "install/store.hpp"
#include "os/folders.hpp"

namespace cukit {
namespace {

// Every compile reads it, so it stands apart from the long receipt.
constexpr std::string_view kFolderRecord = "cukit-folder.txt";

std::optional<Path> recorded_folder(const Path& tree) {
  const std::optional<std::string> text = try_read_file(tree / kFolderRecord);
  return text && !trim(*text).empty() ? std::optional<Path>(trim(*text)) : std::nullopt;
}

// The file is replaced and never written to, since another tree may share it.
void rewrite_folder_in(const Path& file, const Path& from, const Path& to) {
  // The file must be closed again here, because Windows cannot replace one that is open.
  if (file_bytes(file)().find('\0') != std::string_view::npos) return;
  const std::string text = read_file(file);
  const auto spelled = [&](const Path& folder) {
    return file.filename() == "specs" ? escaped_for_specs(folder.string()) : folder.string();
  };
  if (!contains(text, spelled(from)) || text.find('\0') != std::string::npos) return;
  const fs::perms mode = fs::status(file).permissions();
  write_file_atomically(file, replace_all(text, spelled(from), spelled(to)));
  fs::permissions(file, mode);
}

}  // namespace

std::optional<Path> moved_from(const Path& install) {
  const std::optional<Path> recorded = recorded_folder(install);
  const bool is_there = !recorded || *recorded == install || real_path(*recorded) == real_path(install);
  return is_there ? std::nullopt : recorded;
}

void settle_tree(const Path& tree, const Path& folder) {
  if (const std::optional<Path> earlier = recorded_folder(tree); earlier && *earlier != folder) {
    Paths files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
      if (!entry.is_symlink() && entry.is_regular_file()) files.push_back(entry.path());
    }
    for (const Path& file : files) rewrite_folder_in(file, *earlier, folder);
  }
  write_file_atomically(tree / kFolderRecord, folder.string() + "\n");
}

void repair_if_moved(const Path& tool, const Notify& notify) {
  const Path folder = tool.parent_path().filename() == "bin" ? tool.parent_path().parent_path() : tool;
  const std::optional<Path> earlier = moved_from(folder);
  const std::optional<Installed> installed = earlier ? installed_at(folder) : std::nullopt;
  if (!installed) return;
  if (!installed->is_shared() && os::may_write_in(folder.parent_path())) {
    DownloadProgress nothing;
    apply_plan(installed->plan, std::nullopt, nothing, notify);
  } else if (installed->plan.tool != Tool::Cuda) {
    // A toolkit has its folder only in files that no compile reads.
    notify(
        formatted("{} was moved from {}, and programs that it links still look there for libstdc++; "
                  "its owner can repair it with `cukit install {}`",
                  folder, *earlier, installed->plan.id()));
  }
}

}  // namespace cukit
