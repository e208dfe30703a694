#include "exec/nvcc_repairs.hpp"

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/judge.hpp"
#include "compat/log_text.hpp"
#include "compat/releases.hpp"
#include "compile/arguments/build_request.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "exec/architecture_repair.hpp"
#include "exec/compiler_wrappers.hpp"
#include "exec/fixed_paths.hpp"
#include "exec/host_arguments.hpp"
#include "exec/journal.hpp"
#include "exec/step.hpp"
#include "os/system.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/project/release_choice.hpp"

namespace cukit {
namespace {

// Earlier releases need older compilers, and only NVIDIA's own server has them.
const Version kOldestUsualRelease = {12, 0};

// A wrapper such as mpicxx, or a cross compiler, brings something that the profile's compiler would not.
bool is_plain_compiler_name(const Path& program) {
  const std::string name = program.filename().string();
  // On Windows, x64 is the folder of a toolset that is gone.
  if (os::is_windows()) return has(std::array{"cl", "cl.exe", "x64"}, lower_case(name));
  return starts_with_any(replace_all(name, formatted("{}-linux-gnu-", os::platform().processor), ""),
                         {"gcc", "g++", "cc", "c++", "clang", "bin"});
}

Strings own_architectures(const Toolchain& toolchain) {
  Strings named = architectures_for_build_tools(toolchain);
  if (!named.empty()) return named;
  return architectures_for(devices_for(toolchain.host).gpus, architectures_of(toolchain.toolkit.version));
}

// The last virtual architecture that has __shfl and its kin without _sync.
constexpr int kPascal = 60;

bool lacks_old_warp_functions(std::string_view messages) {
  constexpr std::array kPatterns = {"without .sync is not supported on .target",
                                    "identifier __shfl*is undefined", "identifier __ballot is undefined",
                                    "identifier __any is undefined", "identifier __all is undefined"};
  const LogText log(messages);
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return log.find(pattern).has_value(); });
}

// The words hold those of nvcc's variables, which must not count twice.
Strings words_for_whole(const Invocation& invocation) {
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) os::set_variable(name, std::nullopt);
  return invocation.words();
}

class NvccRepairs {
 public:
  NvccRepairs(Invocation invocation, const Toolchain& toolchain, const Build& build)
      : invocation_(std::move(invocation)), toolchain_(toolchain), build_(build) {}

  Invocation run() {
    if (build_.repairs) {
      repair_host_compiler();
      repair_architectures();
    }
    add_architectures();
    return invocation_;
  }

 private:
  // Empty for a compiler that stays.
  std::string fault_of(const Path& named) const {
    const Path file = is_folder(named) ? named / (os::is_windows() ? "cl" : "gcc") : named;
    const std::optional<Path> program = file.has_parent_path()
                                            ? find_program(file.filename().string(), {file.parent_path()})
                                            : find_on_path(file.string());
    if (!program) return "is not here";
    if (invocation_.has("--allow-unsupported-compiler")) return "";
    try {
      const Outcome outcome = judge_pair(toolchain_.toolkit, host_at(*program)).outcome;
      if (outcome == Outcome::Works || outcome == Outcome::Unknown) return "";
    } catch (const Error&) {
      return "";
    }
    return formatted("does not work with {}", title_of(toolchain_.toolkit));
  }

  void repair_host_compiler() {
    const std::optional<std::string> named = invocation_.host_compiler();
    if (!named || keeps_compiler(toolchain_, invocation_)) return;
    if (!named->empty() && !is_folder(*named) && !is_plain_compiler_name(*named)) return;
    // The build's own PATH has the profile's compiler under these names.
    const Strings own_names =
        toolchain_.host.family == HostFamily::Gcc ? Strings{"cc", "c++", "gcc", "g++"} : Strings{"cc", "c++"};
    if (!has(own_names, *named)) {
      const std::string fault = fault_of(*named);
      if (fault.empty()) return;
      note_repair(build_, formatted("used {} for {}, which {}", title_of(toolchain_.host), *named, fault));
    }
    std::erase_if(invocation_.arguments, [](const Argument& argument) {
      return argument.option != nullptr && argument.option->name == "--compiler-bindir";
    });
    os::set_variable("NVCC_CCBIN", std::nullopt);
  }

  // exec starts again with a release that has all the architectures which any usual release has.
  void ask_for_other_release(const CodeRequests& requests, const Strings& unknown) const {
    ReleaseWish wish{.range = {.oldest = {kOldestUsualRelease}}};
    for (const std::string& name : unknown_architectures(requests, {})) {
      const auto releases = releases_targeting(*parse_architecture(name));
      if (releases && releases->second >= kOldestUsualRelease) wish.architectures.push_back(name);
    }
    const auto gained = std::ranges::find_first_of(unknown, wish.architectures);
    if (gained == unknown.end()) return;
    const Strings asked = wish.architectures;
    append(wish.architectures, toolchain_.architectures);
    const Devices devices = detect_devices();
    const auto suits = [&](const Release& release) { return release_suits(release.cuda, wish, devices); };
    if (std::ranges::none_of(known_releases(), suits)) return;
    for (const std::string& name : asked) record(build_, Event::Architecture, name);
    throw Error(formatted("{} cannot compile for {}", title_of(toolchain_.toolkit), *gained),
                "cukit will run the command again with a release that can");
  }

  void repair_architectures() {
    if (!invocation_.names_architecture()) return;
    CodeRequests requests = code_requests_of(invocation_);
    const auto add_own = [&](std::string_view taken, std::string_view reason) {
      const Strings own = own_architectures(toolchain_);
      note_repair(build_, formatted("took {} for {}{}", taken, join(own, ", "), reason));
      append(requests, code_requests_for(own));
      invocation_ = with_code_requests(invocation_, requests);
    };
    // A build that asks nvidia-smi, and gets no answer, writes -arch=sm_.
    if (std::erase_if(requests, [](const CodeRequest& one) { return one.from.ends_with('_'); }) > 0)
      add_own("an empty architecture", "");
    if (invocation_.depends_on_gpu() && devices_for(toolchain_.host).gpus.empty()) {
      requests.erase(requests.begin());
      add_own("`native`", ", since there is no GPU here");
    }
    const Strings unknown = known_.empty() ? Strings() : unknown_architectures(requests, known_);
    if (unknown.empty()) return;
    if (build_.may_change_release) ask_for_other_release(requests, unknown);
    requests = without_unknown(requests, known_);
    std::string phrase = formatted("left out {}, which {} cannot compile for", join(unknown, ", "),
                                   title_of(toolchain_.toolkit));
    if (requests.empty()) {
      requests = code_requests_for(own_architectures(toolchain_));
      phrase += formatted(", and built for {}", join(own_architectures(toolchain_), ", "));
    }
    note_repair(build_, phrase);
    invocation_ = with_code_requests(invocation_, requests);
  }

  void add_architectures() {
    if (build_.added_architectures.empty() ||
        (invocation_.cuda_sources().empty() && !invocation_.names_architecture()))
      return;
    CodeRequests requests = code_requests_of(invocation_);
    // Without any option, nvcc builds for its oldest architecture.
    if (requests.empty() && toolchain_.architectures.empty() && !known_.empty())
      requests = code_requests_for({formatted("sm_{}", known_.front())});
    if (requests.empty()) requests = code_requests_for(toolchain_.architectures);
    const CodeRequests before = requests;
    for (const std::string& name : build_.added_architectures) {
      if (!has(images_of(requests), name)) requests.push_back({replace_all(name, "sm_", "compute_"), {name}});
    }
    if (requests != before) invocation_ = with_code_requests(invocation_, requests);
  }

  Invocation invocation_;
  const Toolchain& toolchain_;
  const Build& build_;
  std::vector<int> known_ = architectures_of(toolchain_.toolkit.version);
};

bool is_link(const Invocation& invocation) {
  constexpr std::array kOtherPhases = {"--compile",
                                       "--device-c",
                                       "--device-w",
                                       "--device-link",
                                       "--lib",
                                       "--cuda",
                                       "--cubin",
                                       "--fatbin",
                                       "--ptx",
                                       "--optix-ir",
                                       "--ltoir",
                                       "--preprocess",
                                       "--generate-dependencies",
                                       "--generate-nonsystem-dependencies"};
  return !invocation.inputs().empty() &&
         std::ranges::none_of(kOtherPhases, [&](const char* option) { return invocation.has(option); });
}

Strings link_arguments(const Invocation& invocation, const Toolkit& toolkit, const Path& cuda_home) {
  if (os::is_windows() || !is_link(invocation)) return {};
  Strings inputs;
  for (const Path& file : invocation.inputs()) inputs.push_back(file.string());
  for (const std::string& library : invocation.items("--library")) inputs.push_back("-l" + library);
  if (invocation.value("--cudart") == "shared") inputs.emplace_back("-lcudart");
  Strings arguments;
  for (const std::string& option : linker_options(inputs, toolkit, cuda_home))
    append(arguments, {"-Xlinker", linker_word(option)});
  return arguments;
}

// Build systems' own trials say nothing about what the project builds.
void record_results(const Invocation& invocation, const Toolchain& toolchain, const Build& build) {
  const Paths sources = invocation.cuda_sources();
  Paths outputs;
  for (const Path& source : invocation.has("--output-file") ? Paths() : invocation.inputs())
    outputs.push_back(source.stem() += os::is_windows() ? ".obj" : ".o");
  if (invocation.has("--output-file")) outputs = {*invocation.value("--output-file")};
  for (const Path& output : outputs)
    record(build, Event::Output, fs::absolute(output).lexically_normal().string());
  if (sources.empty() || is_trial_of_build_system(invocation.words())) return;
  const CodeRequests requests = invocation.names_architecture() ? code_requests_of(invocation)
                                                                : code_requests_for(toolchain.architectures);
  record(build, Event::Code, join(images_of(requests), ","));
}

}  // namespace

Strings repaired_arguments(const Strings& arguments, const Toolchain& toolchain, const Build& build) {
  const Invocation users = whole_invocation(arguments);
  if (!users.problem.empty() || users.inputs().empty()) return arguments;
  const Strings words =
      build.repairs ? with_real_paths(users.words(), toolchain.toolkit, build.cuda_home) : users.words();
  const Invocation repaired = NvccRepairs(parse_invocation(words), toolchain, build).run();
  record_results(repaired, toolchain, build);
  Strings result = repaired.words() == users.words() ? arguments : words_for_whole(repaired);
  if (build.repairs) append(result, link_arguments(repaired, toolchain.toolkit, build.cuda_home));
  return result;
}

std::string repair_code_for_old_gpus(Strings& arguments, std::string_view messages,
                                     const Toolchain& toolchain, const Build& build) {
  const Invocation invocation = whole_invocation(arguments);
  if (!lacks_old_warp_functions(messages) || invocation.takes_one_architecture()) return "";
  if (!has(architectures_of(toolchain.toolkit.version), kPascal)) {
    if (build.may_change_release) record(build, Event::Architecture, formatted("sm_{}", kPascal));
    return "";
  }
  CodeRequests requests = code_requests_of(invocation);
  if (images_of(requests).empty()) requests = code_requests_for(own_architectures(toolchain));
  const CodeRequests older = made_from(requests, kPascal);
  if (older.empty() || older == requests) return "";
  arguments = words_for_whole(with_code_requests(invocation, older));
  return formatted("built code that was written for older GPUs from compute_{}", kPascal);
}

Strings with_unwrapped_compiler(Strings arguments) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (!starts_with_any(arguments[index], {"-ccbin", "--compiler-bindir"})) continue;
    const std::size_t start = arguments[index].find('=') + 1;
    if (start == 0 && ++index == arguments.size()) break;
    if (const std::optional<Path> compiler = wrapped_compiler(arguments[index].substr(start)))
      arguments[index] = arguments[index].substr(0, start) + compiler->string();
  }
  return arguments;
}

}  // namespace cukit
