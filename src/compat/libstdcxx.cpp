#include "compat/libstdcxx.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"

namespace cukit {
namespace {

std::optional<Path> file_of_compiler(const HostCompiler& compiler, const std::string& question) {
  const Path file = answer_of(compiler, question);
  return file.is_absolute() && is_file(file) ? std::optional(real_path(file)) : std::nullopt;
}

// 6.0.33 of libstdc++.so.6.0.33. Nothing for the linker script of a gcc-toolset, which needs no newer
// library.
std::optional<Version> version_of_library(const Path& file) {
  return Version::parse(replace_all(file.filename().string(), "libstdc++.so.", ""));
}

// nvcc hands these words to a shell with their double quotes, and has no sound way to escape anything in
// them.
std::optional<std::string> passed_through(std::string_view option, Strings words) {
  for (std::string& word : words) {
    if (word.find_first_of("$`\"'\\\n") != std::string::npos) return std::nullopt;
    if (contains(word, ",") || shell_quoted(word) != word) word = formatted("\"{}\"", word);
  }
  return formatted("{}={}", option, join(words, ","));
}

// Before --gcc-install-dir, Clang could only be given a prefix, in which it takes the newest GCC.
Path prefix_holding_only(const Path& install_folder) {
  const Path prefix = repairs_folder() / ("gcc-" + hash_of(install_folder.string()).substr(0, 8));
  const Path link =
      prefix / "lib" / "gcc" / install_folder.parent_path().filename() / install_folder.filename();
  std::error_code seen_by_the_probe;
  fs::create_directories(link.parent_path(), seen_by_the_probe);
  fs::create_directory_symlink(install_folder, link, seen_by_the_probe);
  return prefix;
}

}  // namespace

std::vector<HostCompiler> library_donors(const Version& newest) {
  std::vector<HostCompiler> donors;
  for (const HostCompiler& host : find_hosts().found) {
    const auto same_major = [&](const HostCompiler& donor) {
      return donor.version.part(0) == host.version.part(0);
    };
    if (host.family != HostFamily::Gcc || std::ranges::any_of(donors, same_major)) continue;
    if (newest.empty() || host.version.first(newest.size()) <= newest) donors.push_back(host);
  }
  std::ranges::sort(donors, std::greater(), &HostCompiler::version);
  return donors;
}

std::optional<std::string> flag_to_borrow_library(const HostCompiler& host, const HostCompiler& gcc) {
  if (host.family == HostFamily::Icc) return passed_through("-Xcompiler", {"-gxx-name=" + gcc.path.string()});
  const std::optional<Path> libgcc = file_of_compiler(gcc, "-print-libgcc-file-name");
  if (!libgcc) return std::nullopt;
  const Path folder = libgcc->parent_path();
  const bool takes_folder = host.version >= (host.family == HostFamily::Icx ? Version{2023, 1} : Version{16});
  if (!takes_folder) {
    // Those older ones do not know the layout of conda's GCC either.
    if (contains(folder.parent_path().filename().string(), "conda")) return std::nullopt;
    return passed_through("-Xcompiler", {"--gcc-toolchain=" + prefix_holding_only(folder).string()});
  }
  Strings words = {"--gcc-install-dir=" + folder.string()};
  // conda's Clang then links from that GCC's sysroot, so its linker must be told the same one.
  if (contains(answer_of(host, "-dumpmachine"), "conda")) {
    const std::string sysroot = answer_of(gcc, "-print-sysroot");
    words.push_back("--sysroot=" + (sysroot.empty() ? "/" : real_path(sysroot).string()));
  }
  return passed_through("-Xcompiler", words);
}

std::optional<std::string> flag_to_load_library(const HostCompiler& compiler, const Path& loaded) {
  const std::optional<Version> at_run_time = version_of_library(loaded);
  const auto linked =
      at_run_time ? file_of_compiler(compiler, "-print-file-name=libstdc++.so") : std::nullopt;
  if (!linked || version_of_library(*linked).value_or(Version()) <= *at_run_time) return std::nullopt;
  return passed_through("-Xlinker", {"-rpath=" + linked->parent_path().string()});
}

}  // namespace cukit
