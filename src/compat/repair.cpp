#include "compat/repair.hpp"

#include <array>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compat/diagnose.hpp"
#include "compat/libstdcxx.hpp"
#include "compat/math_overlay.hpp"
#include "compat/probe.hpp"
#include "compat/support.hpp"
#include "detect/names.hpp"
#include "detect/windows/toolset_limits.hpp"

namespace cukit {
namespace {

constexpr std::array kCompilerChecks = {"gcc-too-new", "clang-too-new", "icx-unsupported", "icc-version",
                                        "msvc-version"};
constexpr std::size_t kMostLibrariesTried = 3;

// A flag on trial, with why it is there.
struct Repair {
  std::string cause;
  std::string flag;
  std::string reason;
};

class RepairSearch {
 public:
  RepairSearch(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options, Verdict start)
      : toolkit_(toolkit),
        host_(host),
        options_(options),
        release_(release_of(toolkit)),
        start_(std::move(start)) {}

  Verdict run() {
    do {
      result_ = run_probe(toolkit_, host_, options_, flags());
      findings_.clear();
      if (result_.ending == ProbeEnding::Failed) {
        findings_ = diagnose(result_.log, {{"cuda", toolkit_.version.string()}});
      }
    } while (result_.ending != ProbeEnding::CouldNotRun && try_next_repair());
    // The errors of a borrowed library that did not help would only mislead.
    if (with_own_library_ && result_.ending == ProbeEnding::Failed)
      std::tie(result_, findings_) = *with_own_library_;
    return verdict();
  }

 private:
  Strings flags() const {
    Strings all = start_.flags;
    for (const Repair& repair : repairs_) all.push_back(repair.flag);
    return all;
  }

  bool found(std::string_view id) const { return std::ranges::count(findings_, id, &Finding::id) > 0; }

  // False when that flag has already been tried.
  bool add(Repair repair) {
    if (has(flags(), repair.flag)) return false;
    repairs_.push_back(std::move(repair));
    return true;
  }

  bool try_next_repair() {
    try {
      if (load_own_library()) return true;
      return result_.ending == ProbeEnding::Failed &&
             (override_check() || correct_math() || add_needed_flag() || borrow_next_library());
    } catch (const Error& problem) {
      result_ = {ProbeEnding::CouldNotRun, formatted("error: {}", problem.what())};
      return false;
    }
  }

  bool override_check() {
    for (const char* id : kCompilerChecks) {
      // The flag came with CUDA 11.0.
      if (!found(id) || toolkit_.version < Version{11}) continue;
      return add({id, std::string(kOverrideFlag), refusal() + ", but the probe passes when it is forced"});
    }
    return false;
  }

  bool correct_math() {
    const Strings functions = clashing_math_functions(result_.log);
    if (!found("glibc-math-declarations") || functions.empty()) return false;
    return add(
        {"glibc-math-declarations", "-I" + write_math_overlay(toolkit_, functions).string(),
         formatted(
             "the system's glibc and {} declare {} differently, so cukit supplies corrected declarations",
             title_of(toolkit_), join(functions, ", "))});
  }

  bool add_needed_flag() {
    if (found("msvc-preprocessor")) {
      return add({"msvc-preprocessor", "-Xcompiler=/Zc:preprocessor",
                  "Thrust needs MSVC's conforming preprocessor"});
    }
    if (found("standard-too-old") && options_.standard.empty()) {
      return add({"standard-too-old", "-std=c++17", "Thrust needs a newer C++ than this compiler's default"});
    }
    return found("cudart-not-linkable") && !toolkit_.library_folders.empty() &&
           add({"cudart-not-linkable", "-L" + toolkit_.library_folders.front().string(),
                "nvcc looks for its libraries in a folder that this toolkit lacks"});
  }

  bool library_is_suspect() const {
    if (host_.family == HostFamily::Gcc || host_.family == HostFamily::Msvc) return false;
    return found("libstdcxx-too-new") || found("libstdcxx-missing") || found("libstdcxx-parameter-packs") ||
           (!options_.source && contains(first_error_in(result_.log), "/c++/"));
  }

  bool borrow_next_library() {
    if (!library_is_suspect()) return false;
    if (!with_own_library_) {
      with_own_library_ = {result_, findings_};
      donors_ = library_donors(release_.max_gcc);
    }
    while (!donors_.empty() && donors_tried_ < kMostLibrariesTried) {
      const HostCompiler gcc = donors_.front();
      donors_.erase(donors_.begin());
      const std::optional<std::string> flag = flag_to_borrow_library(host_, gcc);
      if (!flag) continue;
      std::erase_if(repairs_, [](const Repair& repair) { return repair.cause == "libstdcxx-too-new"; });
      donor_ = gcc;
      ++donors_tried_;
      return add({"libstdcxx-too-new", *flag,
                  formatted("{} cannot use the libstdc++ that {} finds, so it is given that of {}",
                            title_of(toolkit_), title_of(host_), title_of(gcc))});
    }
    return false;
  }

  // The probe may start with the system's older library where a larger program would not.
  bool load_own_library() {
    const std::optional<std::string> flag =
        flag_to_load_library(donor_.value_or(host_), result_.loaded_libstdcxx);
    return flag &&
           add({"libstdcxx-at-run-time", *flag,
                "the compiler's libstdc++ is newer than the system's, so programs are told where it is"});
  }

  // The header may refuse what the table allows, as when it has been edited.
  std::string refusal() const {
    const Support support = support_of(release_, host_);
    return support == Support::Supported || support == Support::Unknown
               ? formatted("{} does not accept {}", title_of(toolkit_), title_of(host_))
               : describe_support(release_, host_);
  }

  void describe_success(Verdict& verdict) const {
    verdict.flags = flags();
    verdict.outcome = verdict.flags.empty() ? Outcome::Works : Outcome::WorksWithFlags;
    Strings reasons = start_.flags.empty() ? Strings() : Strings{start_.reason};
    for (const Repair& repair : repairs_) reasons.push_back(repair.reason);
    verdict.cause = repairs_.empty() ? start_.cause : repairs_.front().cause;
    if (reasons.empty()) {
      reasons.emplace_back(options_.source ? "the source compiled" : "the probe compiled and linked");
      if (!verdict.supported) reasons.push_back(describe_support(release_, host_));
    }
    verdict.reason = join(reasons, "; ");
    if (verdict.needs_consent()) {
      verdict.supported = false;
      verdict.fix =
          advice_for(release_, host_) + "; or accept the risk with `cukit config --allow-unsupported`";
    }
  }

  void describe_failure(Verdict& verdict) const {
    verdict.outcome = Outcome::Fails;
    const std::string error = first_error_in(result_.log);
    if (!repairs_.empty() && repairs_.front().flag == kOverrideFlag) {
      verdict.supported = false;
      verdict.cause = repairs_.front().cause;
      verdict.reason = formatted("{}; forcing it fails too: {}", refusal(), error);
      verdict.fix = advice_for(release_, host_);
    } else if (!findings_.empty()) {
      verdict.cause = findings_.front().id;
      verdict.reason = findings_.front().cause;
      verdict.fix = findings_.front().fix;
    } else if (options_.source) {
      verdict.reason =
          formatted("the pair works, but {} does not compile: {}", options_.source->filename(), error);
      verdict.fix = "correct the source, or compare its verdicts under other pairs";
    } else {
      verdict.reason = "the probe failed: " + error;
      verdict.fix = advice_for(release_, host_);
    }
    if (const auto least = host_.family == HostFamily::Msvc ? least_cuda_for(host_) : std::nullopt;
        least && toolkit_.version < *least) {
      verdict.cause = "msvc-library-refuses-cuda";
      verdict.reason = formatted("the standard library of {} needs CUDA {} or newer, and no flag lifts that",
                                 title_of(host_), *least);
      verdict.fix = advice_for(release_, host_);
    }
  }

  Verdict verdict() const {
    Verdict verdict{.supported = support_of(release_, host_) == Support::Supported, .probed = true};
    if (result_.ending == ProbeEnding::Passed) {
      describe_success(verdict);
      return verdict;
    }
    constexpr std::size_t kLongestLog = 4000;
    verdict.log = result_.log.substr(0, kLongestLog);
    if (result_.ending == ProbeEnding::Failed) {
      describe_failure(verdict);
    } else {
      verdict.reason = "the probe could not run: " + replace_all(first_error_in(result_.log), "error: ", "");
      verdict.fix =
          "put that right, and check again; the probe needs a temporary folder (TMPDIR) and 300 MB of memory";
    }
    return verdict;
  }

  const Toolkit& toolkit_;
  const HostCompiler& host_;
  const JudgeOptions& options_;
  Release release_;
  Verdict start_;

  std::vector<Repair> repairs_;
  ProbeResult result_;
  std::vector<Finding> findings_;
  std::optional<std::pair<ProbeResult, std::vector<Finding>>> with_own_library_;
  std::vector<HostCompiler> donors_;
  std::size_t donors_tried_ = 0;
  std::optional<HostCompiler> donor_;
};

}  // namespace

Verdict probe_and_repair(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options,
                         const Verdict& start) {
  return RepairSearch(toolkit, host, options, start).run();
}

}  // namespace cukit
