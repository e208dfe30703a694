#include "run/warm/host_header.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "run/runner.hpp"
#include "run/warm/host_cut.hpp"
#include "run/warm/keeper.hpp"

namespace cukit {
namespace {

constexpr const char* kHeaderFile = "head.h";
constexpr const char* kDependenciesFile = "dependencies";
constexpr const char* kPragmasFile = "pragmas";
constexpr const char* kExpectedFile = "expected.s";
constexpr const char* kTrialFile = "trial.s";
constexpr std::uint64_t kHeaderGrowth = 70;

std::string failure_key(const ToolRun& run, std::string_view head) { return run.key() + hash_of(head); }

std::string tail_of(std::string_view generated, std::size_t cut, const Path& folder) {
  return formatted("#include \"{}\"\n{}{}", folder / kHeaderFile, read_file(folder / kPragmasFile),
                   generated.substr(cut));
}

// The command ends in "-S INPUT -o OUTPUT".
os::Command with_ending(os::Command command, const Strings& ending) {
  command.arguments.resize(command.arguments.size() - 4);
  append(command.arguments, ending);
  return command;
}

// The header was tried in the background. The first compile that wants it compares the result.
bool passed_trial(const Path& folder) {
  const std::optional<std::string> expected = read_file_if_present(folder / kExpectedFile);
  if (expected && !is_same_assembly(*expected, read_file(folder / kTrialFile))) return false;
  fs::remove(folder / kExpectedFile);
  return true;
}

}  // namespace

std::optional<os::Completed> compile_with_host_header(const ToolRun& run) {
  std::optional<Resident> resident = Resident::claim(run.key());
  if (!resident) return std::nullopt;
  const Path& folder = resident->folder();
  const Path& input = run.stage.inputs.front();
  const std::string head = read_file(folder / kHeaderFile);
  const std::string generated = read_file(input);
  if (!generated.starts_with(head) ||
      line_marker(std::string_view(generated).substr(head.size())).value_or(LineMarker()).file.empty())
    return std::nullopt;
  // The head still includes a few of the toolkit's headers.
  std::optional<Dependencies> dependencies = Dependencies::decode(read_file(folder / kDependenciesFile));
  if (!dependencies || dependencies->check(*run.context).change) return std::nullopt;
  if (!passed_trial(folder)) {
    write_note(failure_key(run, head), "");
    return std::nullopt;
  }

  // The object records the input's name, and the launch stubs are found beside it, so the tail takes its
  // place.
  const Path tail = input.string() + ".tail";
  const Path whole = input.string() + ".whole";
  write_file(tail, tail_of(generated, head.size(), folder));
  const os::Command command =
      with_ending(run.stage.command, {"-S", input.string(), "-o", run.stage.outputs.front().string()});
  FileListener monitor([&](os::Access access, const std::string& path) {
    if (!path.starts_with(folder.string())) run.recorder->before(access, path);
  });
  fs::copy_file(input, whole);
  fs::rename(tail, input);
  os::Completed result{.ending = os::Ending::Lost};
  try {
    result =
        os::capture(command, {.stop = run.stop, .monitor = run.recorder != nullptr ? &monitor : nullptr});
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): GCC then runs afresh
  }
  std::error_code problem;
  fs::rename(whole, input, problem);
  // No fresh run could follow, so this is no runtime_error, which the caller would ignore.
  if (problem) throw std::logic_error("the host code could not be put back");
  // An error is soon mended, but a warning would have every compile run GCC twice.
  if (result.succeeded() && !result.err.empty()) {
    write_note(failure_key(run, head), "");
    return std::nullopt;
  }
  resident->keep();
  if (run.recorder != nullptr) run.recorder->inherit(*dependencies);
  return result.succeeded() ? std::optional(result) : std::nullopt;
}

void start_host_header(const ToolRun& run, const Dependencies& dependencies, std::string_view preprocessed,
                       const Cut& cut) {
  // A header that the command line includes would come first, and GCC would then not use this one.
  if (any_starts_with(run.stage.command.arguments, {"-include", "-imacros", "--include"})) return;
  // One at a time is made, since it takes as long as three compiles.
  const auto is_being_made = [&](const ResidentStatus& other) {
    return other.stage == run.stage.name && !other.is_ready;
  };
  if (std::ranges::any_of(list_residents(), is_being_made)) return;
  const Path& input = run.stage.inputs.front();
  const std::string generated = read_file(input);
  const std::optional<HostCut> found = host_cut(generated, preprocessed, cut);
  if (!found) return;
  const std::string_view head = std::string_view(generated).substr(0, found->offset);
  if (read_note(failure_key(run, head), kLongestIdleTime)) return;
  std::optional<Resident> resident = run.create_resident(head.size() * kHeaderGrowth);
  const Path folder = resident ? resident->folder() : Path();
  if (!resident || folder.string().find_first_of("\"\n") != std::string::npos) return;

  const ToolRun trial = run.moved_to(folder);
  for (std::size_t index = 1; index < run.stage.inputs.size(); ++index)
    fs::copy_file(run.stage.inputs[index], trial.stage.inputs[index]);
  fs::copy_file(run.stage.outputs.front(), folder / kExpectedFile);
  write_file(folder / kHeaderFile, head);
  write_file(folder / kDependenciesFile, dependencies.encode());
  write_file(folder / kPragmasFile, found->pragmas);
  write_file(trial.stage.inputs.front(), tail_of(generated, head.size(), folder));
  os::Command gcc = trial.stage.command;
  gcc.program = fs::absolute(program_file(gcc));
  gcc.environment["CCACHE_DISABLE"] = "1";
  const std::vector<os::Command> commands = {
      with_ending(gcc, {"-c", "-x", "c++-header", kHeaderFile, "-o", formatted("{}.gch", kHeaderFile)}),
      with_ending(gcc, {"-Winvalid-pch", "-S", trial.stage.inputs.front().string(), "-o", kTrialFile})};
  if (start_in_background(*resident, commands, failure_key(run, head))) resident->keep();
}

}  // namespace cukit
