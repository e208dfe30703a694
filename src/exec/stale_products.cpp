#include "exec/stale_products.hpp"

#include <fstream>
#include <set>

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "doctor/device_code.hpp"
#include "setup/project/folder_choice.hpp"
#include "setup/project/project_files.hpp"

namespace cukit {
namespace {

bool holds_device_code(const Path& object) {
  std::ifstream file(object, std::ios::binary);
  return !read_device_code(file).empty();
}

// Programs are linked into nothing, so they stay. A folder that is no project, such as the home folder, has
// seen unrelated builds, and there only the last one counts.
Paths link_inputs(const Path& folder, const Journal& journal) {
  const bool is_project = is_project_folder(folder);
  const Strings latest = journal.events(Event::Output);
  Paths files = journal.products();
  std::erase_if(files, [&](const Path& file) {
    const bool is_object = file.extension() == ".o" || file.extension() == ".obj";
    const bool is_library = file.extension() == ".a" || contains(file.filename().string(), ".so");
    const bool is_inside = is_within(file.generic_string(), folder.generic_string());
    const bool is_input = is_object || (is_library && is_inside);
    return !is_input || (!is_project && !has(latest, file.string()));
  });
  return files;
}

// A build folder may lie outside the project.
Paths configured_folders_above(const Paths& products) {
  Paths folders;
  for (const Path& product : products) {
    const std::size_t at = product.generic_string().find("/CMakeFiles/");
    for (Path place = product.generic_string().substr(0, at);
         at != std::string::npos && place != place.parent_path(); place = place.parent_path()) {
      if (!has(folders, place) && is_file(place / "CMakeCache.txt")) folders.push_back(place);
    }
  }
  return folders;
}

// Meson answers an unreadable state by configuring afresh, with the options that it was first given.
void forget_mesons_tools(const Path& state, const std::string& machine_file) {
  std::string options = read_file(state / "cmd_line.txt");
  const std::size_t at = options.find(shims_folder().generic_string());
  if (at != std::string::npos) options.replace(at, options.find('\'', at) - at, machine_file);
  write_file_atomically(state / "cmd_line.txt", options);
  write_file_atomically(state / "coredata.dat", "");
}

}  // namespace

StaleProducts::StaleProducts(const Path& folder, const Journal& journal)
    : products_(link_inputs(folder, journal)) {
  ProjectFiles files = is_project_folder(folder) ? list_project(folder) : ProjectFiles();
  append(files.build_folders, configured_folders_above(products_));
  for (const Path& build_folder : std::set(files.build_folders.begin(), files.build_folders.end())) {
    // One that was configured outside cukit keeps its own tools, and mixes nothing.
    const auto names_shim = [&](const char* file) {
      return contains(try_read_file(build_folder / file).value_or(""), shims_folder().generic_string());
    };
    if (names_shim("CMakeCache.txt")) cmake_folders_.push_back(build_folder);
    // make's rule for a single object does not check whether CMake must run again.
    if (names_shim("CMakeCache.txt") && is_file(build_folder / "CMakeFiles/Makefile.cmake"))
      regenerators_.push_back({"make", {"-C", build_folder.string(), "cmake_check_build_system"}});
    if (names_shim("build.ninja") && is_folder(build_folder / "meson-private")) {
      meson_folders_.push_back(build_folder);
      regenerators_.push_back({"ninja", {"-C", build_folder.string(), "build.ninja"}});
    }
    if (names_shim("config.status")) {
      regenerators_.push_back(
          {"sh",
           {"-c", R"(cd "$0" && ./config.status --recheck && ./config.status)", build_folder.string()}});
    }
    if (is_file(build_folder / ".qmake.stash") && names_shim("Makefile"))
      regenerators_.push_back({"make", {"-C", build_folder.string(), "qmake"}});
  }
  for (const Path& object : files.objects) {
    const bool is_cmakes = contains(object.generic_string(), "/CMakeFiles/");
    if (obstacle_.empty() && !is_cmakes && !has(products_, object) && holds_device_code(object))
      obstacle_ = formatted("{} was compiled outside `cukit exec`; clean the project", object);
  }
}

void StaleProducts::clear(const Toolkit& earlier, const std::string& cmake_file,
                          const std::string& meson_file) const {
  for (const Path& product : products_) fs::remove(product);
  for (const Path& folder : meson_folders_) forget_mesons_tools(folder / "meson-private", meson_file);
  for (const Path& folder : cmake_folders_) {
    const Path cache = folder / "CMakeCache.txt";
    std::string text = cache_without_tools(
        read_file(cache), {shims_folder().generic_string(), earlier.root.generic_string() + "/"});
    // CMake reads the variable of this name only in a new build folder.
    if (!cmake_file.empty() && !contains(text, "\nCMAKE_TOOLCHAIN_FILE:"))
      text += formatted("CMAKE_TOOLCHAIN_FILE:FILEPATH={}\n", cmake_file);
    write_file_atomically(cache, text);
    // This is where CMake keeps what it knows of each compiler.
    for (const Path& entry : entries_of(folder / "CMakeFiles")) {
      if (Version::parse(entry.filename().string())) fs::remove_all(entry);
    }
    // What was compiled outside `cukit exec` is in no journal.
    for (const Path& object : list_project(folder).objects) {
      if (contains(object.generic_string(), "/CMakeFiles/")) fs::remove(object);
    }
  }
}

std::string cache_without_tools(std::string_view cache, const Strings& stale_folders) {
  std::string kept;
  std::string help;
  for (const std::string_view line : lines_of(cache)) {
    if (line.starts_with("//")) {
      help.append(line).push_back('\n');
      continue;
    }
    const bool is_cudas = starts_with_any(line, {"CUDA_", "CUDAToolkit_"});
    // Debian's toolkit shares /usr with everything else, so there only CUDA's own entries go.
    const auto is_named = [&](const std::string& folder) {
      return (is_cudas || folder != "/usr/") && contains(line, folder);
    };
    const bool is_stale =
        std::ranges::any_of(stale_folders, is_named) ||
        starts_with_any(line, {"CMAKE_PLATFORM_INFO_INITIALIZED:", "CMAKE_CUDA_HOST_COMPILER:",
                               "CUDA_VERSION:", "FIND_PACKAGE_MESSAGE_DETAILS_CUDA"}) ||
        (is_cudas && (line.ends_with("-NOTFOUND") || contains(line, ":INTERNAL=")));
    if (!is_stale) kept.append(help).append(line).push_back('\n');
    help.clear();
  }
  return kept;
}

}  // namespace cukit
