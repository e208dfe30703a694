#include "base/files.hpp"
#include "detect/detect.hpp"
#include "detect/examine.hpp"
#include "detect/places.hpp"
#include "detect/windows/search.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// The user pointed at these, so one that holds no toolkit is worth a word.
Paths roots_named_by_environment() {
  Paths roots;
  for (const char* name : {"CUDACXX", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"}) {
    if (const auto value = os::variable(name); value && Path(*value).has_parent_path())
      roots.emplace_back(*value);
  }
  return roots;
}

Paths hpc_sdk_roots() {
  Paths releases = entries_starting(formatted("/opt/nvidia/hpc_sdk/Linux_{}", os::platform().processor), "");
  if (const auto named = os::variable("NVHPC_ROOT")) releases.insert(releases.begin(), *named);
  Paths roots;
  for (const Path& release : releases) append(roots, entries_starting(release / "cuda", ""));
  return roots;
}

Paths usual_toolkit_roots() {
  Paths roots;
  if (os::is_windows()) {
    roots = windows_toolkit_roots();
  } else {
    roots = {"/usr/local/cuda", "/opt/cuda"};
    for (const char* folder : {"/usr/local", "/opt", "/opt/nvidia"})
      append(roots, entries_starting(folder, "cuda"));
    append(roots, entries_starting("/opt/cuda", ""));
    roots.emplace_back("/usr/lib/nvidia-cuda-toolkit");
    append(roots, hpc_sdk_roots());
  }
  append(roots, store_entries());
  for (const Path& prefix : conda_prefixes()) roots.push_back(os::is_windows() ? prefix / "Library" : prefix);
  for (const Path& packages : python_package_folders())
    append(roots, entries_starting(packages / "nvidia", "cu"));
  return roots;
}

}  // namespace

Search<Toolkit> find_toolkits() {
  Paths candidates = roots_named_by_environment();
  Paths folders = path_folders();
  for (const Path& root : usual_toolkit_roots()) folders.push_back(root / "bin");
  for (const Path& folder : folders) {
    if (const auto nvcc = find_program("nvcc", {folder})) candidates.push_back(*nvcc);
  }
  return examine<Toolkit>(candidates, toolkit_at,
                          [](const Toolkit& toolkit) { return real_path(toolkit.nvcc).string(); });
}

}  // namespace cukit
