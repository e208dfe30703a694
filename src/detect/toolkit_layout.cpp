#include "detect/toolkit_layout.hpp"

#include <array>

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

struct ComponentSign {
  std::string_view name;
  std::string_view header;
  std::string_view library;
};

// Not read from config/components.toml, which every compile would then have to parse.
constexpr std::array<ComponentSign, 15> kComponentSigns = {{{"cudart", "cuda_runtime.h"},
                                                            {"thrust", "thrust/version.h"},
                                                            {"cub", "cub/cub.cuh"},
                                                            {"cublas", "cublas_v2.h", "cublas"},
                                                            {"cufft", "cufft.h", "cufft"},
                                                            {"curand", "curand.h", "curand"},
                                                            {"cusparse", "cusparse.h", "cusparse"},
                                                            {"cusolver", "cusolverDn.h", "cusolver"},
                                                            {"npp", "npp.h", "nppc"},
                                                            {"nvrtc", "nvrtc.h", "nvrtc"},
                                                            {"nvjitlink", "nvJitLink.h", "nvJitLink"},
                                                            {"nvjpeg", "nvjpeg.h", "nvjpeg"},
                                                            {"nvtx", "nvtx3/nvToolsExt.h"},
                                                            {"cudnn", "cudnn.h"},
                                                            {"nccl", "nccl.h"}}};

Layout layout_of(const Path& root) {
  if (root.filename() == "nvidia-cuda-toolkit") return Layout::Debian;
  for (const Path& store : store_folders()) {
    if (root.parent_path() == real_path(store)) return Layout::Store;
  }
  if (root.parent_path().filename() == "nvidia" && root.filename().string().starts_with("cu") &&
      !root.filename().string().starts_with("cuda-") && root.filename() != "cuda") {
    return Layout::Pip;
  }
  if (root.parent_path().filename() == "cuda" && is_folder(root.parent_path().parent_path() / "compilers")) {
    return Layout::HpcSdk;
  }
  const Path prefix = root.filename() == "Library" ? root.parent_path() : root;
  return is_folder(prefix / "conda-meta") ? Layout::Conda : Layout::Standard;
}

// Where include/ and lib/ lie: under targets/ when the toolkit has that.
Path target_folder(const Path& root) {
  for (const std::string_view name : {os::platform().processor, std::string_view("sbsa")}) {
    const Path target = root / "targets" / formatted("{}-linux", name);
    if (is_folder(target / "include")) return target;
    if (os::platform().processor != "aarch64") break;
  }
  return root;
}

void add_real_folder(Paths& folders, const Path& folder) {
  if (!is_folder(folder)) return;
  if (Path real = real_path(folder); !has(folders, real)) folders.push_back(std::move(real));
}

void add_folders_under(Toolkit& toolkit, const Path& target) {
  // The last two are conda's on Windows.
  for (const char* name : {"include", "include/cccl", "include/targets/x64", "include/targets/x64/cccl"})
    add_real_folder(toolkit.include_folders, target / name);
  for (const char* name : {"lib/x64", "lib64", "lib"})
    add_real_folder(toolkit.library_folders, target / name);
}

}  // namespace

std::optional<Version> parse_nvcc_version(std::string_view text) {
  const std::size_t start = text.find("release ");
  if (start == std::string_view::npos) return std::nullopt;
  const Strings words = split(text.substr(start + 8, 64), ", \r\n");
  std::optional<Version> release = words.empty() ? std::nullopt : Version::parse(words[0]);
  if (!release || words.size() < 2) return release;
  // Up to CUDA 5.0 the number after V is unrelated to the release.
  const std::optional<Version> build = Version::parse(words[1].substr(1));
  return build && build->matches(*release) ? build : release;
}

Toolkit toolkit_around(const Path& nvcc, const Version& version) {
  Toolkit toolkit{.version = version, .root = nvcc.parent_path().parent_path(), .nvcc = nvcc};
  toolkit.layout = layout_of(toolkit.root);
  if (toolkit.layout == Layout::Debian) {
    toolkit.root = toolkit.root.parent_path().parent_path();
    add_real_folder(toolkit.include_folders, toolkit.root / "include");
    add_real_folder(toolkit.library_folders,
                    toolkit.root / "lib" / formatted("{}-linux-gnu", os::platform().processor));
  } else {
    add_folders_under(toolkit, target_folder(toolkit.root));
  }
  if (toolkit.layout == Layout::HpcSdk) {
    const Path sdk = toolkit.root.parent_path().parent_path();
    add_folders_under(toolkit, target_folder(sdk / "math_libs" / toolkit.root.filename()));
    add_folders_under(toolkit, sdk / "comm_libs" / toolkit.root.filename() / "nccl");
  }
  for (const ComponentSign& sign : kComponentSigns) {
    if (find_header(toolkit, sign.header) && !awaits_library(toolkit, sign.library))
      toolkit.components.emplace_back(sign.name);
  }
  return toolkit;
}

std::optional<Path> find_header(const Toolkit& toolkit, const Path& header) {
  for (const Path& folder : toolkit.include_folders) {
    if (is_file(folder / header)) return folder / header;
  }
  return std::nullopt;
}

std::optional<Path> find_library(const Toolkit& toolkit, std::string_view library) {
  for (const Path& folder : toolkit.library_folders) {
    for (const char* pattern : {"lib@.so", "lib@.a", "stubs/lib@.so", "@.lib"}) {
      if (Path file = folder / replace_all(pattern, "@", library); is_file(file)) return file;
    }
  }
  return std::nullopt;
}

bool awaits_library(const Toolkit& toolkit, std::string_view library) {
  return toolkit.layout != Layout::Debian &&
         std::ranges::any_of(toolkit.library_folders, [&](const Path& folder) {
           const Path link = folder / formatted("lib{}.so", library);
           return !is_file(link) && os::link_stamp_of(link);
         });
}

bool belongs_to_toolkit(const Toolkit& toolkit, const Path& program) {
  constexpr std::array kTools = {
      "bin2c",     "compute-sanitizer", "crt",      "cu++filt", "cuda-gdb", "cudafe++",
      "cuobjdump", "fatbinary",         "nvdisasm", "nvlink",   "nvprune",  "ptxas"};
  return (toolkit.layout != Layout::Debian && toolkit.layout != Layout::Conda) ||
         has(kTools, program.filename().string());
}

Paths dll_folders(const Toolkit& toolkit) {
  Paths folders = {toolkit.root / "bin"};
  // From CUDA 13 they lie one folder down.
  for (const char* name : {"x64", "x86_64"}) {
    if (is_folder(toolkit.root / "bin" / name)) folders.push_back(toolkit.root / "bin" / name);
  }
  return folders;
}

Paths folders_apart(const Toolkit& toolkit, Paths folders) {
  std::erase_if(folders, [&](const Path& folder) {
    return toolkit.layout != Layout::HpcSdk || is_within(folder.string(), real_path(toolkit.root).string());
  });
  return folders;
}

}  // namespace cukit
