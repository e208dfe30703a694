#include "compile/portable.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/paths.hpp"
#include "base/source_lines.hpp"
#include "base/text.hpp"
#include "cache/generated_text.hpp"
#include "cache/output_files.hpp"
#include "detect/toolkit_layout.hpp"

namespace cukit {
namespace {

// pip ends the name of each temporary folder with random letters, and that of a package within one with an
// underscore and a random number.
std::string with_zeros_for_random_names(const Path& folder) {
  const Strings temporary = {"pip-req-build-", "pip-install-",     "pip-wheel-", "pip-download-",
                             "pip-build-env-", "build-via-sdist-", "build-env-"};
  Path masked;
  bool is_package = false;
  for (const Path& part : folder) {
    std::string name = part.string();
    std::size_t kept = is_package && contains(name, "_") ? name.rfind('_') + 1 : name.size();
    for (const std::string& beginning : temporary)
      kept = name.starts_with(beginning) ? beginning.size() : kept;
    is_package = starts_with_any(name, {"pip-install-", "pip-wheel-", "pip-download-"});
    masked /= name.replace(kept, std::string::npos, name.size() - kept, '0');
  }
  return masked.string();
}

class RootList {
 public:
  explicit RootList(bool is_relative) : is_relative_(is_relative) {}

  // The system's own folders are the same everywhere. Make, -ffile-prefix-map or the preprocessor would
  // escape the other letters, and the root would then not be recognised.
  void add(const std::string& name, const Path& folder, const std::optional<std::string>& stand_in = {}) {
    const Path spelled = (fs::absolute(folder) / "").lexically_normal().parent_path();
    if (spelled.string().find_first_of("\"#$=\\\n") != std::string::npos || covers_exactly(spelled) ||
        has(Paths{"/", "/usr", "/usr/local"}, spelled)) {
      return;
    }
    for (const Path& spelling : {spelled, real_path(spelled)}) {
      if (!covers_exactly(spelling))
        roots_.push_back({name, spelling.string(), stand_in ? stand_in : shown_for(name, spelling)});
    }
  }

  bool covers_exactly(const Path& folder) const {
    return std::ranges::count(roots_, folder.string(), &Root::folder) > 0;
  }
  bool overlaps(const std::string& folder) const {
    return std::ranges::any_of(roots_, [&](const Root& root) {
      return is_within(folder, root.folder) || is_within(root.folder, folder);
    });
  }
  bool empty() const { return roots_.empty(); }
  PathMap take() { return PathMap(std::move(roots_)); }

 private:
  std::optional<std::string> shown_for(const std::string& name, const Path& folder) const {
    if (is_relative_) return name == kBaseRoot ? "" : name + "/";
    const std::string masked = with_zeros_for_random_names(folder);
    return masked == folder ? std::nullopt : std::optional(masked + "/");
  }

  bool is_relative_;
  std::vector<Root> roots_;
};

// The prefix of the Python installation or environment that holds an include folder.
std::optional<Path> python_prefix(const Path& include_folder) {
  const std::string text = include_folder.string();
  for (const std::string_view part : {"/lib/python3", "/lib64/python3", "/include/python3"}) {
    if (const std::size_t at = text.rfind(part); at != std::string::npos) return text.substr(0, at);
  }
  const Path parent = include_folder.parent_path();
  return include_folder.filename() == "include" && is_file(parent / "pyvenv.cfg") ? std::optional(parent)
                                                                                  : std::nullopt;
}

bool has_relative_paths(const PathMap& paths) {
  return std::ranges::any_of(paths.roots(), [](const Root& root) { return root.shown == ""; });
}

// GCC and Clang apply the last map that fits.
void add_debug_maps(const Root& base, const Strings& working_folders, Strings& options) {
  for (const std::string& folder : working_folders) {
    if (!is_within(folder, base.folder)) continue;
    const Path up = Path(base.folder).lexically_relative(folder);
    append(options,
           {formatted("-fdebug-prefix-map={}/={}", base.folder, up == "." ? Path() : up / ""),
            formatted("-fdebug-prefix-map={}={}", folder, Path(folder).lexically_relative(base.folder)),
            formatted("-fdebug-prefix-map={}/=", folder)});
  }
}

// As -ffile-prefix-map does, this leaves any ".." in the name.
std::string mapped_name(const PathMap& paths, const std::string& file) {
  for (const Root& root : paths.roots()) {
    if (file.starts_with(root.folder + "/"))
      return root.shown ? *root.shown + file.substr(root.folder.size() + 1) : file;
  }
  return file;
}

}  // namespace

PathMap portable_roots(const std::optional<BaseFolder>& base, const Invocation& invocation,
                       const Path& nvcc) {
  if (!base) return {};
  RootList roots(base->is_named);
  roots.add(std::string(kBaseRoot), base->folder);
  if (roots.empty()) return {};
  const auto stand_in = [&](const char* path) {
    return base->is_named ? std::nullopt : std::optional<std::string>(path);
  };
  // Each Python environment has a shim of its own, and a toolkit of links to its own wheels.
  const Path toolkit = nvcc.parent_path().parent_path();
  roots.add("cuda", toolkit,
            is_within(toolkit.string(), repairs_folder().string()) ? stand_in("/cuda/") : std::nullopt);
  if (const Path host = invocation.host_compiler().value_or("");
      host.is_absolute() && host.parent_path().filename() == "bin")
    roots.add("host", host.parent_path().parent_path());
  roots.add("repairs", repairs_folder());
  Strings folders = invocation.items("--include-path");
  append(folders, invocation.items("--system-include"));
  int pythons = 0;
  for (const Path folder : folders) {
    const std::optional<Path> prefix = folder.is_absolute() ? python_prefix(folder) : std::nullopt;
    if (prefix && !roots.covers_exactly(*prefix)) roots.add(formatted("python{}", ++pythons), *prefix);
    if (is_file(folder.parent_path() / kShimProfile))
      roots.add("shim", folder.parent_path(), stand_in("/cuda/"));
    // Nearly every extension holds names of PyTorch's and CUDA's headers, which use them in messages alone.
    if (!base->is_named && folder.string().ends_with("/site-packages/torch/include")) {
      roots.add("torch", folder, "/pytorch/include/");
      roots.add("wheels", folder.parent_path().parent_path() / "nvidia", "/cuda/wheels/");
    }
  }
  const std::string here = fs::current_path().string();
  if (!roots.overlaps(here) && !is_within(TempDir::temporary_folder().string(), here))
    roots.add("build", here);
  return roots.take();
}

std::string portable_name(const PathMap& paths, const std::string& file) {
  const std::string normal = Path(file).lexically_normal().string();
  const std::string mapped = mapped_name(paths, normal);
  return mapped == normal ? file : mapped;
}

std::string name_for_module_id(const PathMap& paths, const std::string& file) {
  const std::string name = portable_name(paths, file);
  return replace_all(paths.stable(name), "\1", "");
}

Strings prefix_map_options(const Context& context, bool has_debug_information) {
  // The order must not depend on the folders' lengths, except that a root within another comes after it.
  std::vector<Root> roots = context.paths().roots();
  const auto depth = [all = roots](const Root& root) {
    return std::pair(
        std::ranges::count_if(all, [&](const Root& other) { return is_within(root.folder, other.folder); }),
        root.name);
  };
  std::ranges::sort(roots, {}, depth);
  Strings options;
  for (const Root& root : roots) {
    if (!root.shown) continue;
    if (root.has_stand_in()) {
      options.push_back(formatted("-ffile-prefix-map={}={}", root.folder, Path(*root.shown).parent_path()));
      continue;
    }
    if (has_debug_information && root.name == "build")
      options.push_back(formatted("-fdebug-prefix-map={}=.", root.folder));
    options.push_back(formatted("-ffile-prefix-map={}/={}", root.folder, *root.shown));
    if (has_debug_information && root.name == kBaseRoot)
      add_debug_maps(root, context.working_folders(), options);
  }
  return options;
}

std::string with_names_in_assertions(const PathMap& paths, std::string text) {
  constexpr std::string_view kName = "__builtin_FILE ()";
  constexpr std::string_view kRest = ", __builtin_LINE (), __extension__ __PRETTY_FUNCTION__)";
  const std::string asking = formatted("{}{}", kName, kRest);
  if (!long_text_contains(text, asking)) return text;
  std::string result;
  std::size_t copied = 0;
  std::string_view file;
  for (const std::string_view line : logical_lines(text)) {
    if (const std::optional<LineMarker> marker = line_marker(line); marker && !marker->file.empty())
      file = marker->file;
    if (!contains(line, asking)) continue;
    // The text must not shrink, or a warm compile's cut would move towards the edits.
    const std::string name = formatted("\"{}\"", mapped_name(paths, std::string(file)));
    const std::string padding(kName.size() - std::min(name.size(), kName.size()), ' ');
    const auto start = static_cast<std::size_t>(line.data() - text.data());
    result.append(text, copied, start - copied)
        .append(replace_all(line, asking, formatted("{}{}{}", name, padding, kRest)));
    copied = start + line.size();
  }
  return result.append(text, copied);
}

StageResult perform(const action::PreprocessPortably& /*action*/, const StageJob& job) {
  StageResult result = job.run(job.stage);
  if (result.exit_code != 0) return result;
  const Path& output = job.stage.outputs.front();
  const std::string text = read_file(output);
  if (const std::string named = with_names_in_assertions(job.runner.context().paths(), text); named != text)
    write_output_file(output, named);
  return result;
}

Stage portable_ptx_stage(const Stage& writer, const Path& ptx) {
  return {.name = "relative paths",
          .source = writer.source,
          .action = action::MakePtxPortable(),
          .inputs = {ptx},
          .outputs = {ptx},
          .products = has(writer.products, ptx) ? Paths{ptx} : Paths()};
}

StageResult perform(const action::MakePtxPortable& /*action*/, const StageJob& job) {
  const Path& ptx = job.stage.outputs.front();
  const PathMap& paths = job.runner.context().paths();
  write_output_file(
      ptx, with_file_names(read_file(ptx), [&](std::string_view line) {
        // The line is `.file 1 "name"`, or has a folder and a name. Given a time and a size,
        // ptxas looks for none.
        const Strings pieces = split(line, "\"");
        Path file;
        for (std::size_t index = 1; index < pieces.size(); index += 2) file /= pieces[index];
        if (file.empty() || (!has_relative_paths(paths) && portable_name(paths, file.string()) == file))
          return std::string(line);
        return formatted("{}\"{}\", 1, 1", pieces.front(), portable_name(paths, file.string()));
      }));
  return {.why = "always runs"};
}

}  // namespace cukit
