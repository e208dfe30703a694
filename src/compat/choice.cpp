#include "compat/choice.hpp"

#include <tuple>

#include "base/text.hpp"
#include "compat/machine_fit.hpp"
#include "compat/support.hpp"
#include "detect/names.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/toolset_limits.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

enum class Suitability { Suits, NativeCodeOnly, Unsuited };

Suitability suitability_of(const Toolkit& toolkit, const Devices& devices) {
  const DriverFit fit = devices.driver ? driver_fit(toolkit.version, *devices.driver) : DriverFit::Full;
  if (fit == DriverFit::TooOld || gpu_shortfall(toolkit.version, devices) ||
      board_shortfall(toolkit, devices))
    return Suitability::Unsuited;
  return fit == DriverFit::Full ? Suitability::Suits : Suitability::NativeCodeOnly;
}

Strings shortfalls_of(const Toolkit& toolkit, const Devices& devices) {
  Strings shortfalls;
  for (const auto& sentence : {board_shortfall(toolkit, devices), driver_shortfall(toolkit.version, devices),
                               gpu_shortfall(toolkit.version, devices)}) {
    if (sentence) shortfalls.push_back(*sentence);
  }
  return shortfalls;
}

struct Candidate {
  const Toolkit* toolkit;
  const HostCompiler* host;
  // Lowest first: NVIDIA's support, fit with the machine, the toolkit's place in the search, the family,
  // Visual Studio's toolsets before cukit's, and the family's default compiler before its others.
  std::tuple<bool, Suitability, std::size_t, HostFamily, bool, bool> rank;
};

std::vector<Candidate> ranked_candidates(const Inventory& inventory, bool keep_unsuited) {
  const std::vector<HostCompiler>& hosts = inventory.hosts.found;
  std::vector<Candidate> candidates;
  for (const Toolkit& toolkit : inventory.toolkits.found) {
    const Suitability suitability = suitability_of(toolkit, inventory.devices);
    if (suitability == Suitability::Unsuited && !keep_unsuited) continue;
    const Release release = release_of(toolkit);
    const std::size_t place = candidates.size();
    for (const HostCompiler& host : hosts) {
      const bool is_default = &*std::ranges::find(hosts, host.family, &HostCompiler::family) == &host;
      candidates.push_back({&toolkit,
                            &host,
                            {support_of(release, host) != Support::Supported, suitability, place, host.family,
                             is_store_toolset(host.path), !is_default}});
    }
  }
  std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
    return std::tie(left.rank, right.host->version, left.host) <
           std::tie(right.rank, left.host->version, right.host);
  });
  return candidates;
}

void explain_choice(Choice& choice, const Inventory& inventory, const std::vector<JudgedPair>& failed) {
  const auto& [toolkit, host, verdict] = *choice.chosen;
  const Devices& devices = inventory.devices;
  choice.warnings = shortfalls_of(toolkit, devices);
  for (const Toolkit& other : inventory.toolkits.found) {
    if (other.nvcc == toolkit.nvcc) break;
    for (const std::string& shortfall : shortfalls_of(other, devices)) {
      choice.explanation.push_back(formatted("passed over {}: {}", other.root, shortfall));
    }
  }
  if (!devices.driver) {
    choice.explanation.push_back(
        formatted("{}: there is no driver here to limit the choice", title_of(toolkit)));
  } else if (choice.warnings.empty()) {
    choice.explanation.push_back(formatted(
        "{} suits driver {} (up to CUDA {}){}", title_of(toolkit), devices.driver->version,
        devices.driver->cuda_version,
        devices.gpus.empty() ? ""
                             : formatted(" and the {} (sm_{})", devices.gpus[0].name, devices.gpus[0].arch)));
  }
  const HostCompiler& usual = inventory.hosts.found.front();
  if (const Release release = release_of(toolkit);
      usual.path != host.path && support_of(release, usual) != Support::Supported) {
    choice.explanation.push_back(
        formatted("passed over {}: {}", usual.path, describe_support(release, usual)));
  }
  for (const JudgedPair& pair : failed) {
    choice.explanation.push_back(
        formatted("passed over {}: {}", pair_title(pair.toolkit, pair.host), pair.verdict.reason));
  }
  choice.explanation.push_back(formatted("{} is {} by NVIDIA with it; {}", title_of(host),
                                         verdict.supported ? "supported" : "not supported", verdict.reason));
  if (verdict.needs_consent()) {
    choice.warnings.push_back(formatted("this pair is unsupported: it builds only with {}", kOverrideFlag));
  }
}

std::string places_examined(const std::vector<Rejected>& rejected) {
  Strings reasons;
  for (const Rejected& candidate : rejected) reasons.push_back(sentence_of(candidate));
  return reasons.empty() ? "" : formatted(" ({})", join(reasons, "; "));
}

void ask_for_compiler(Choice& choice, const Release& release) {
  if (const auto compiler = compiler_to_install(release)) choice.to_install.push_back(*compiler);
  if (os::is_windows()) choice.installer = toolset_installer(release.cuda, release.max_msvc);
}

// Also asks for a compiler when none here would serve the toolkit.
void ask_for_toolkit(Choice& choice, const Inventory& inventory) {
  choice.fix = toolkit_advice(inventory.devices);
  const std::optional<std::string> spec = toolkit_to_install(inventory.devices);
  if (!spec) return;
  choice.to_install = {*spec};
  choice.fix = "run `cukit setup`, or " + choice.fix.substr(choice.fix.find('`'));
  // Which release a bare "cuda" gives depends on the source, so its compiler is chosen afterwards.
  if (*spec == "cuda") return;
  const Release release = *best_release_for(inventory.devices);
  const auto serves = [&](const HostCompiler& host) {
    return support_of(release, host) == Support::Supported;
  };
  if (std::ranges::none_of(inventory.hosts.found, serves)) ask_for_compiler(choice, release);
}

void explain_lack(Choice& choice, const Inventory& inventory, const ChoiceOptions& options,
                  const std::vector<JudgedPair>& failed) {
  const std::vector<Toolkit>& toolkits = inventory.toolkits.found;
  const auto suited = std::ranges::find_if(toolkits, [&](const Toolkit& toolkit) {
    return options.toolkit_named || suitability_of(toolkit, inventory.devices) != Suitability::Unsuited;
  });
  if (toolkits.empty()) {
    choice.problem = "no CUDA toolkit was found" + places_examined(inventory.toolkits.rejected);
    ask_for_toolkit(choice, inventory);
  } else if (suited == toolkits.end()) {
    choice.problem =
        "no toolkit here suits this machine: " + join(shortfalls_of(toolkits[0], inventory.devices), "; ");
    ask_for_toolkit(choice, inventory);
    choice.fix +=
        formatted("; to build for another machine, `cukit config --cuda {}`", toolkits[0].version.first(2));
  } else if (failed.empty()) {
    const Release release = release_of(*suited);
    choice.problem = "no host C++ compiler was found" + places_examined(inventory.hosts.rejected);
    choice.fix = advice_for(release, {.version = release.max_gcc});
    ask_for_compiler(choice, release);
  } else {
    const auto& [toolkit, host, verdict] = failed.front();
    choice.problem = formatted("{} ({}) {}: {}", pair_title(toolkit, host), host.path,
                               verdict.usable() ? "is unsupported" : "does not work", verdict.reason);
    choice.fix = verdict.fix;
    if (verdict.outcome == Outcome::Unknown) return;
    // On Windows a toolset that fits is always the smaller change, where there is one.
    const bool wants_toolkit = contains(verdict.fix, "cukit install cuda");
    if (!wants_toolkit || os::is_windows()) ask_for_compiler(choice, release_of(toolkit));
    if (wants_toolkit && choice.to_install.empty()) {
      if (const auto spec = toolkit_to_install(inventory.devices)) choice.to_install = {*spec};
    }
  }
}

}  // namespace

Choice choose_pair(const Inventory& inventory, const ChoiceOptions& options, const Notify& notify) {
  Choice choice;
  std::vector<JudgedPair> failed;
  for (const Candidate& candidate : ranked_candidates(inventory, options.toolkit_named)) {
    JudgedPair pair{*candidate.toolkit, *candidate.host,
                    judge_pair(*candidate.toolkit, *candidate.host, options.judge, notify)};
    if (pair.verdict.usable() && !pair.verdict.needs_consent()) {
      choice.chosen = std::move(pair);
      break;
    }
    if (pair.verdict.usable() && !choice.forced) choice.forced = pair;
    failed.push_back(std::move(pair));
  }
  if (!choice.chosen && options.allow_unsupported) choice.chosen = choice.forced;
  if (!choice.chosen) {
    explain_lack(choice, inventory, options, failed);
    return choice;
  }
  choice.forced.reset();
  std::erase_if(failed, [](const JudgedPair& pair) { return pair.verdict.usable(); });
  explain_choice(choice, inventory, failed);
  return choice;
}

}  // namespace cukit
