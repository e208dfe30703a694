#include "compile/msvc/header_lookups.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/dependencies/recorder.hpp"
#include "compile/msvc/directives.hpp"
#include "compile/msvc/windows_listing.hpp"
#include "os/code_page.hpp"
#include "os/disk.hpp"

namespace cukit {
namespace {

// Paths here are full ones with forward slashes, and a folder's ends in one.
using PathSet = std::set<std::string>;

std::string full_path(const Path& path) { return fs::absolute(path).lexically_normal().generic_string(); }
std::string folder_around(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

struct Lookups {
  PathSet paths;          // every file that cl.exe may have tried to open
  PathSet probe_folders;  // where a file may have come and gone without a trace in the output
  bool uses_working_folder = false;

  bool operator==(const Lookups&) const = default;
};

class LookupFinder {
 public:
  LookupFinder(const Context& context, const Path& scratch) : scratch_(lower_case(full_path(scratch))) {
    for (const char* const variable : {"INCLUDE", "EXTERNAL_INCLUDE"}) {
      for (const std::string& folder : split(context.variable(variable), ";"))
        add_search_folder(replace_all(folder, "\"", ""));
    }
  }

  std::variant<Lookups, Uncacheable> find(const std::vector<Preprocessing>& runs) {
    for (const Preprocessing& run : runs) {
      if (std::optional<Uncacheable> refusal = add_run(run)) return *refusal;
    }
    const std::variant<SoughtHeaders, Uncacheable> found = header_names_in(texts_);
    if (const auto* const refusal = std::get_if<Uncacheable>(&found)) return *refusal;
    for (const SoughtHeader& header : std::get<SoughtHeaders>(found).names) add_name(header);
    add_entered_names(std::get<SoughtHeaders>(found).computes_quoted_name);
    return std::move(lookups_);
  }

 private:
  std::string noted_full_path(const Path& path) {
    if (!path.is_absolute()) lookups_.uses_working_folder = true;
    return full_path(path);
  }

  void add_search_folder(const std::string& folder) {
    if (!trim(folder).empty()) search_folders_.insert(noted_full_path(Path(folder) / ""));
  }

  void add_text(std::string text, std::string folder) {
    texts_.push_back(std::move(text));
    text_folders_.push_back(std::move(folder));
  }

  std::optional<Uncacheable> add_run(const Preprocessing& run) {
    if (holds_date_or_time(run.text)) return Uncacheable{"the source uses the date or the time"};
    for (const char* const option : {"I", "external:I"}) {
      for (const std::string& folder : cl_values(run.options, option)) add_search_folder(folder);
    }
    std::string forced;
    for (std::string macro : cl_values(run.options, "D")) {
      if (const std::size_t equals = macro.find_first_of("=#"); equals != std::string::npos)
        macro[equals] = ' ';
      forced += formatted("#define {}\n", macro);
    }
    for (const std::string& name : cl_values(run.options, "FI")) {
      forced += formatted("#include \"{}\"\n", name);
      // Microsoft does not say whether /FI also tries the working folder.
      lookups_.paths.insert(replace_all(name, "\\", "/"));
    }
    add_text(std::move(forced), folder_around(noted_full_path(run.source)));

    const Strings entered = files_entered(run.text);
    if (entered.size() < 2) return Uncacheable{"cl.exe does not name the headers that it reads"};
    for (const std::string& marker : entered) {
      if (!markers_.insert(marker).second) continue;
      const std::string file = noted_full_path(os::decoded(marker, os::CodePage::Ansi));
      if (file.ends_with(".tlh")) return Uncacheable{"the source imports a type library"};
      if (!entered_.insert(file).second) continue;
      std::optional<std::string> text = try_read_file(file);
      if (!text) return Uncacheable{formatted("a line marker names {}, which cannot be read", file)};
      add_text(*std::move(text), folder_around(file));
      if (lower_case(file).starts_with(scratch_)) continue;
      lookups_.paths.insert(file);
      including_folders_.insert(folder_around(file));
    }
    return std::nullopt;
  }

  void add_lookup(const std::string& folder, const std::string& name, bool is_probed) {
    if (lower_case(folder).starts_with(scratch_)) return;
    const bool is_plain = name.find_first_of(":\\") == std::string::npos && !name.starts_with('/') &&
                          !contains(name, "./") && !contains(name, "//");
    std::string path = is_plain ? folder + name : full_path(Path(folder) / name);
    // One missing folder stands for all that was sought below it.
    if (const std::size_t slash = name.find('/'); is_plain && slash != std::string::npos) {
      const auto [top, is_new] = is_folder_.try_emplace(folder + name.substr(0, slash));
      if (is_new) top->second = is_folder(top->first);
      if (!top->second) path = top->first;
    }
    if (is_probed) lookups_.probe_folders.insert(folder_around(path));
    lookups_.paths.insert(std::move(path));
  }

  // A quoted name is sought beside the file that holds it, then beside every file that led there, and then
  // like any other. A macro that probes may be used anywhere.
  void add_name(const SoughtHeader& header) {
    const std::string name = os::decoded(header.name, os::CodePage::Ansi);
    const std::string& beside = text_folders_[header.text];
    if (header.is_quoted) add_lookup(beside, name, header.is_probed);
    if (header.is_quoted && !header.is_probed && is_file(Path(beside) / name)) return;
    if (!sought_.emplace(name, header.is_quoted, header.is_probed).second) return;
    for (const std::string& folder : header.is_quoted ? including_folders_ : PathSet())
      add_lookup(folder, name, header.is_probed);
    for (const std::string& folder : search_folders_) add_lookup(folder, name, header.is_probed);
  }

  // A macro may have made the name, so each name under which a file could have been found is sought too.
  void add_entered_names(bool may_be_quoted) {
    PathSet folders = search_folders_;
    if (may_be_quoted) folders.insert(including_folders_.begin(), including_folders_.end());
    PathSet names;
    for (const std::string& folder : folders) {
      for (const std::string& file : entered_) {
        if (file.size() > folder.size() && lower_case(file.substr(0, folder.size())) == lower_case(folder))
          names.insert(file.substr(folder.size()));
      }
    }
    for (const std::string& folder : folders) {
      for (const std::string& name : names) add_lookup(folder, name, false);
    }
  }

  std::string scratch_;
  PathSet search_folders_;
  PathSet markers_;
  PathSet entered_;
  PathSet including_folders_;
  Strings texts_;
  Strings text_folders_;
  std::set<std::tuple<std::string, bool, bool>> sought_;
  std::map<std::string, bool> is_folder_;
  Lookups lookups_;
};

PathSet folders_above(const PathSet& paths) {
  PathSet folders;
  for (const std::string& path : paths) {
    for (std::string folder = folder_around(path); folder.size() > 2 && folders.insert(folder).second;)
      folder = folder_around(folder.substr(0, folder.size() - 1));
  }
  return folders;
}

// Windows renames no folder that holds a working folder or an open file, so other changes to those are
// harmless.
bool is_unchanged_since(const Lookups& lookups, const Path& scratch, std::int64_t began_ns) {
  constexpr std::int64_t kClockMarginNs = 2'000'000'000;
  const auto is_old = [&](const std::string& path) {
    const std::optional<os::FileStamp> stamp = os::stamp_of(path);
    return !stamp || stamp->changed_ns + kClockMarginNs < began_ns;
  };
  const PathSet pinned = folders_above({full_path(fs::current_path() / ""), full_path(scratch / "")});
  const auto cannot_have_moved = [&](const std::string& folder) {
    return pinned.contains(folder) || is_old(folder);
  };
  return std::ranges::all_of(lookups.paths, is_old) && std::ranges::all_of(lookups.probe_folders, is_old) &&
         std::ranges::all_of(folders_above(lookups.paths), cannot_have_moved);
}

}  // namespace

Observation dependencies_of(const std::vector<Preprocessing>& runs, const Context& context,
                            const Path& scratch, std::int64_t began_ns) {
  const std::variant<Lookups, Uncacheable> found = LookupFinder(context, scratch).find(runs);
  if (const auto* const refusal = std::get_if<Uncacheable>(&found)) return *refusal;
  const auto& lookups = std::get<Lookups>(found);
  for (const std::string& folder : folders_above(lookups.paths)) {
    if (is_folder(folder) && !os::stamps_every_change(folder))
      return Uncacheable{"a header lies on a network drive or a FAT disk"};
  }
  DependencyRecorder recorder(context, {.scratch = scratch});
  for (const std::string& path : lookups.paths) recorder.before(os::Access::Read, path);
  if (!is_unchanged_since(lookups, scratch, began_ns)) {
    const auto repeats = [](const Preprocessing& run) { return run.run_again() == run.text; };
    const std::variant<Lookups, Uncacheable> again = LookupFinder(context, scratch).find(runs);
    const auto* const same = std::get_if<Lookups>(&again);
    if (same == nullptr || *same != lookups || !std::ranges::all_of(runs, repeats))
      return Uncacheable{"a header changed during the compile"};
  }
  Observation observed = recorder.finish();
  if (auto* const dependencies = std::get_if<Dependencies>(&observed);
      dependencies && lookups.uses_working_folder)
    dependencies->conditions.push_back(context.condition(Condition::Kind::WorkingFolder));
  return observed;
}

}  // namespace cukit
