#include "exec/fixed_paths.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "exec/build.hpp"
#include "os/folders.hpp"
#include "os/redirect.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr std::string_view kUsualPath = "/usr/local/cuda";

using Redirects = std::vector<std::pair<std::string, std::string>>;

// Where the folder is the profile's own toolkit, only its nvcc needs to change.
Redirects redirects_for(const Toolkit& toolkit, const Path& cuda_home, const Strings& also_named) {
  Strings folders = {std::string(kUsualPath)};
  append(folders, also_named);
  Redirects redirects;
  for (const std::string& folder : folders) {
    if (real_path(folder + "/bin/nvcc") == real_path(toolkit.nvcc)) {
      redirects.emplace_back(folder + "/bin/nvcc", (cuda_home / "bin/nvcc").string());
    } else if (folder == kUsualPath || !is_folder(folder)) {
      redirects.emplace_back(folder, cuda_home.string());
    }
  }
  return redirects;
}

// The loader splits LD_PRELOAD at spaces and colons.
std::optional<Path> written_library() {
  const std::string name =
      formatted("{}{}.so", os::kRedirectLibraryPrefix, hash_of(os::redirect_library()).substr(0, 10));
  const auto can_hold = [&](const Path& folder) {
    return !folder.empty() && folder.string().find_first_of(" :") == std::string::npos &&
           (is_file(folder / name) || try_write_file_atomically(folder / name, os::redirect_library()));
  };
  if (can_hold(shims_folder())) return shims_folder() / name;
  const Path temporary = os::private_temporary_folder().value_or("");
  return can_hold(temporary) ? std::optional(temporary / name) : std::nullopt;
}

}  // namespace

os::EnvironmentChanges redirect_variables(const Toolkit& toolkit, const DropIn& drop_in,
                                          const Strings& also_named) {
  const std::optional<Path> library = os::is_windows() ? std::nullopt : written_library();
  if (!library || contains(drop_in.cuda_home.string(), "\n")) return {};
  std::string pairs;
  for (const auto& [fixed, real] : redirects_for(toolkit, drop_in.cuda_home, also_named))
    pairs += formatted("{}\n{}\n", fixed, real);
  // A sanitizer's library must stay first.
  const std::optional<std::string> users = os::variable("LD_PRELOAD");
  return {{os::kRedirectVariable, pairs}, {"LD_PRELOAD", (users ? *users + ":" : "") + library->string()}};
}

bool is_redirect_library(const Path& file) {
  return file.filename().string().starts_with(os::kRedirectLibraryPrefix);
}

std::string with_folder_replaced(std::string word, std::string_view fixed, std::string_view real) {
  for (std::size_t at = word.find(fixed); at != std::string::npos; at = word.find(fixed, at + 1)) {
    const std::size_t item = at == 0 ? 0 : word.find_last_of("=,:;\"' ", at - 1) + 1;
    const std::string_view before = std::string_view(word).substr(item, at - item);
    const bool starts_path = before.empty() || (before.starts_with('-') && !contains(before, "/"));
    const std::size_t end = at + fixed.size();
    if (!starts_path || (end < word.size() && !has(std::string_view("/,:;\"' "), word[end]))) continue;
    word.replace(at, fixed.size(), real);
    at += real.size() - 1;
  }
  return word;
}

Strings with_real_paths(Strings words, const Toolkit& toolkit, const Path& cuda_home) {
  if (os::is_windows() ||
      std::ranges::none_of(words, [](const std::string& word) { return contains(word, "/cuda"); }))
    return words;
  Strings also_named;
  const os::EnvironmentChanges& outer = variables_to_rejoin_build();
  if (const auto found = outer.find(os::kRedirectVariable); found != outer.end()) {
    const Strings lines = split(found->second.value_or(""), "\n");
    for (std::size_t index = 2; index < lines.size(); index += 2) also_named.push_back(lines[index]);
  }
  for (const auto& [fixed, real] : redirects_for(toolkit, cuda_home, also_named)) {
    for (std::string& word : words) word = with_folder_replaced(std::move(word), fixed, real);
  }
  return words;
}

}  // namespace cukit
