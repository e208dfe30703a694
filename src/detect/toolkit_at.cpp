#include "base/error.hpp"
#include "base/files.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/places.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Set while a wrapper is asked what it wraps, so that one which calls cukit cannot start an endless chain.
constexpr const char* kAskingWrapper = "CUKIT_ASKING_NVCC";

Error not_a_toolkit(const std::string& problem) {
  return Error(problem, "`cukit detect` lists the toolkits here; `cukit install cuda` adds one",
               ExitCode::NoToolchain);
}

std::string ask_nvcc(const Path& nvcc, const Strings& arguments) {
  if (os::variable(kAskingWrapper)) throw not_a_toolkit(formatted("{} leads back to cukit", nvcc));
  const os::EnvironmentChanges plain = {
      {kAskingWrapper, "1"}, {"NVCC_PREPEND_FLAGS", std::nullopt}, {"NVCC_APPEND_FLAGS", std::nullopt}};
  const os::Completed run = os::capture({nvcc, arguments, plain}, {.timeout = std::chrono::seconds(30)});
  return run.out + run.err;
}

bool has_profile_beside(const Path& nvcc) { return is_file(nvcc.parent_path() / "nvcc.profile"); }

// The text of a short script; empty for a program.
std::string script_text(const Path& file) {
  constexpr std::int64_t kLongestScript = 65'536;
  if (os::stamp_of(file).value_or(os::FileStamp()).size > kLongestScript) return {};
  const std::optional<std::string> text = try_read_file(file);
  return text && text->starts_with("#!") ? *text : std::string();
}

// The nvcc that a wrapper starts, or the wrapper itself when that cannot be told.
Path wrapped_nvcc(const Path& wrapper) {
  Paths named;
  for (const std::string& word : split(script_text(wrapper), " \t\r\n\"'=")) {
    const Path path = word;
    if (path.filename() == "cukit" || path.filename() == "cukit-nvcc") {
      throw not_a_toolkit(formatted("{} is a script that calls cukit", wrapper));
    }
    if (path.is_absolute() && path.filename() == "nvcc" && is_file(path) &&
        has_profile_beside(real_path(path))) {
      named.push_back(real_path(path));
    }
  }
  if (named.size() == 1) return named.front();

  // A wrapper that works its target out, as the HPC SDK's does, may follow these variables.
  KeyBuilder key;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "NVHPC_CUDA_HOME", "PATH"}) {
    key.add(os::variable(name).value_or(""));
  }
  const Memo memo("wrapper", key.add_stamp(wrapper));
  if (const auto known = memo.recall(1); known && is_file(known->front())) return known->front();
  Path target = wrapper;
  const std::string plan = ask_nvcc(wrapper, {"--dryrun", "-E", "-x", "cu", "probe.cu"});
  for (const std::string_view line : lines_of(plan)) {
    if (!line.starts_with("#$ _HERE_=")) continue;
    if (const auto nvcc = find_program("nvcc", {trim(line.substr(10))})) target = real_path(*nvcc);
  }
  memo.remember({target.string()});
  return target;
}

Path real_nvcc(const Path& program) {
  // `cukit env` puts a stand-in for the toolkit on PATH, whose nvcc is cukit.
  if (const Path root = program.parent_path().parent_path(); is_file(root / kShimProfile)) {
    if (!is_file(root / kShimNvcc)) throw not_a_toolkit(formatted("{} is cukit's own stand-in", program));
    return real_nvcc(os::is_windows() ? Path(read_file(root / kShimNvcc)) : real_path(root / kShimNvcc));
  }
  // A farm of links, as Nix and Spack make, is a toolkit only where the links lie.
  if (has_profile_beside(program)) return real_path(program.parent_path()) / program.filename();
  const Path real = real_path(behind_launcher(program));
  if (real.stem() == "cukit" || real.stem() == "cukit-nvcc" || real == real_path(os::current_executable())) {
    throw not_a_toolkit(formatted("{} is cukit itself", program));
  }
  return has_profile_beside(real) ? real : wrapped_nvcc(real);
}

Version version_of_nvcc(const Path& nvcc) {
  const Memo memo("nvcc", KeyBuilder().add_stamp(nvcc));
  if (const auto known = memo.recall(1)) return Version::parse(known->front()).value_or(Version());
  const std::string said = ask_nvcc(nvcc, {"--version"});
  const std::optional<Version> version = parse_nvcc_version(said);
  if (!version) {
    throw not_a_toolkit(formatted("{} does not answer --version as nvcc does{}{}", nvcc,
                                  said.empty() ? "" : ": ",
                                  trim(said.substr(0, std::min<std::size_t>(said.find('\n'), 200)))));
  }
  memo.remember({version->string()});
  return *version;
}

Path nvcc_named_by(const Path& path) {
  if (is_folder(path)) {
    if (const auto nvcc = find_program("nvcc", {path / "bin", path, path / "Library" / "bin"})) return *nvcc;
    throw not_a_toolkit(formatted("{} has no bin/nvcc", path));
  }
  if (const auto nvcc = find_program(path.filename().string(), {path.parent_path()})) return *nvcc;
  throw not_a_toolkit(formatted("{} {}", path, is_file(path) ? "is not executable" : "does not exist"));
}

}  // namespace

Toolkit toolkit_at(const Path& nvcc_or_root) {
  if (nvcc_or_root.empty()) throw not_a_toolkit("the toolkit's path is empty");
  const Path nvcc = real_nvcc(nvcc_named_by(fs::absolute(nvcc_or_root)));
  Toolkit toolkit = toolkit_around(nvcc, version_of_nvcc(nvcc));
  if (toolkit.layout != Layout::Debian && toolkit.version >= Version{5, 5} && has_profile_beside(nvcc) &&
      !is_folder(toolkit.root / "nvvm") && !is_folder(toolkit.root / "targets")) {
    throw not_a_toolkit(formatted("{} has bin/nvcc but no nvvm folder", toolkit.root));
  }
  return toolkit;
}

}  // namespace cukit
