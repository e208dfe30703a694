#include "doctor/explain.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/offers.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "doctor/remedy.hpp"
#include "doctor/user_tools.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// The nvccs that the log names first, outright or as in TOOLKIT/bin/../include. They are compared with this
// machine's, and never run.
Paths nvcc_paths_in(std::string_view log) {
  constexpr int kMostMentions = 20;
  constexpr std::size_t kLongestPath = 400;
  Paths paths;
  for (const std::string_view ending : {"/bin/nvcc", "/bin/../"}) {
    std::size_t at = log.find(ending);
    for (int mention = 0; mention < kMostMentions && at != std::string_view::npos; ++mention) {
      std::string_view root = log.substr(at - std::min(at, kLongestPath), std::min(at, kLongestPath));
      root.remove_prefix(root.find_last_of(" \t\r\n\"'=([:") + 1);
      const bool is_ascii =
          std::ranges::all_of(root, [](char letter) { return letter > ' ' && letter < '\x7f'; });
      if (root.starts_with('/') && is_ascii) paths.push_back(Path(root) / "bin" / "nvcc");
      at = log.find(ending, at + 1);
    }
  }
  return paths;
}

// Every machine has a /usr/local/cuda and a /tmp, so only a path of the user's own shows that a log is from
// here.
bool names_this_machine(std::string_view log, const Paths& nvccs) {
  std::error_code unknown;
  const Path folder = fs::current_path(unknown);
  const auto is_personal = [](const Path& path) {
    return path.relative_path().has_parent_path() && !starts_with_any(path.string(), {"/usr/", "/opt/"});
  };
  if (is_personal(folder)) {
    for (const char* ending : {"/", "\\", "'"}) {
      if (long_text_contains(log, folder.string() + ending)) return true;
    }
  }
  return std::ranges::any_of(nvccs, [&](const Path& nvcc) {
    return is_personal(nvcc.parent_path().parent_path()) && is_file(nvcc);
  });
}

// The toolkit that the failed build used: the one whose nvcc the log names, or else the one that it would
// find.
std::optional<Toolkit> toolkit_used(const Paths& nvccs, const LogOrigin& origin, const Inventory& machine) {
  for (const Path& nvcc : nvccs) {
    for (const Toolkit& toolkit : machine.toolkits.found) {
      if (real_path(nvcc) == real_path(toolkit.nvcc)) return toolkit;
    }
    // A wrapper on PATH and cukit's shim stand for the toolkits below. Any other nvcc is a stranger.
    if (is_file(nvcc) && nvcc != find_on_path("nvcc") &&
        !is_file(nvcc.parent_path().parent_path() / kShimProfile))
      return std::nullopt;
  }
  if (origin.profile_toolkit) return origin.profile_toolkit;
  const std::vector<NamedToolkit> named = named_toolkits(os::all_variables()).found;
  const bool agree = std::ranges::all_of(
      named, [&](const NamedToolkit& one) { return one.toolkit.version == named.front().toolkit.version; });
  return agree && !named.empty() ? std::optional(named.front().toolkit) : std::nullopt;
}

void add_machine_values(Captures& values, const Situation& situation) {
  const Devices& devices = situation.machine->devices;
  // A project may speak of Jetsons on any machine.
  if (values.contains("system") && values.at("system") == "jetson") values.erase("system");
  values.emplace("system", os::is_windows() ? "windows" : devices.jetson ? "jetson" : "linux");
  values.emplace("driver", devices.driver ? "yes" : "no");
  if (devices.driver) values.emplace("driver_cuda", devices.driver->cuda_version.string());
  if (!devices.gpus.empty()) values.emplace("gpu", std::to_string(devices.gpus.front().arch));
  if (!situation.toolkit) return;
  values.emplace("cuda", situation.toolkit->version.first(2).string());
  values.emplace("toolkit", situation.toolkit->root.string());
}

// Says where this machine has the missing header or library {it}.
void add_file_values(Captures& values, const Situation& situation) {
  if (!values.contains("it") || !situation.toolkit) return;
  const std::string file = values.at("it");
  values["in_toolkit"] = "no";
  for (const Paths& folders : {situation.toolkit->include_folders, situation.toolkit->library_folders}) {
    for (const Path& folder : folders) {
      if (!is_file(folder / file) && !is_file(folder / formatted("lib{}.so", file)) &&
          !is_file(folder / formatted("lib{}.a", file))) {
        continue;
      }
      values["in_toolkit"] = "yes";
      values["folder"] = shell_quoted(folder.string());
      return;
    }
  }
}

// Most fixes are in Linux's words. One that speaks of Windows has its own.
void add_windows_words(std::string& fix, const Captures& windows_words) {
  if (contains(fix, "Windows")) return;
  const Strings words = split(fix, " (");
  Strings glosses;
  for (const auto& gloss : windows_words) {
    if (std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(gloss.first); }))
      glosses.push_back(gloss.second);
  }
  if (!glosses.empty()) fix += ". On Windows, " + join(glosses, "; ");
}

}  // namespace

std::vector<ExplainedFinding> explain(std::string_view log, const LogOrigin& origin) {
  static const DiagnosisTable kTable = load_diagnoses("diagnoses/");
  const ScannedLog scanned(log, kTable);
  Captures known = scanned.clues();
  Situation situation;
  const Paths nvccs = nvcc_paths_in(log);
  if (origin.here || origin.profile_toolkit || names_this_machine(log, nvccs)) {
    situation.machine = detect_inventory();
    situation.toolkit = toolkit_used(nvccs, origin, *situation.machine);
    // What the log says of its own toolkit outranks what the environment would choose now.
    if (situation.toolkit && known.contains("cuda") &&
        !within_bounds(situation.toolkit->version, known.at("cuda"))) {
      situation.toolkit.reset();
    }
    situation.profile_toolkit = origin.profile_toolkit;
    add_machine_values(known, situation);
  }
  situation.on_jetson = known.contains("system") && known.at("system") == "jetson";
  situation.on_windows = known.contains("system") && known.at("system") == "windows";
  if (known.contains("cuda")) situation.cuda = Version::parse(known.at("cuda"));

  const bool is_managed =
      origin.profile_toolkit || (situation.toolkit && situation.toolkit->layout == Layout::Store);
  std::vector<ExplainedFinding> findings;
  for (Finding& finding :
       scanned.findings(known, [&](Captures& values) { add_file_values(values, situation); })) {
    if (situation.on_windows) add_windows_words(finding.fix, kTable.windows_words);
    const Remedy remedy = remedy_for(finding.needs, situation);
    if (remedy.cure && is_managed) {
      finding.fix = formatted("{}. Otherwise, {}", remedy.advice, finding.fix);
    } else if (!remedy.advice.empty()) {
      finding.fix += (remedy.advice.starts_with("run ") ? ". With cukit: " : ". ") + remedy.advice;
    }
    findings.push_back({std::move(finding), remedy.cure});
  }
  return findings;
}

}  // namespace cukit
