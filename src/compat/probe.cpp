#include "compat/probe.hpp"

#include <array>

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/predict.hpp"
#include "detect/architectures.hpp"
#include "os/code_page.hpp"
#include "os/system.hpp"
#include "profile/script_environment.hpp"

namespace cukit {
namespace {

constexpr std::chrono::minutes kProbeTimeLimit(10);

// These say nothing about the pair.
bool machine_was_at_fault(const os::Completed& run) {
  constexpr std::array kSigns = {"No space left on device", "Disk quota exceeded", "Cannot allocate memory",
                                 "out of memory",           "due to signal 9",     "Killed"};
  return run.ending != os::Ending::Exited ||
         std::ranges::any_of(kSigns, [&](const char* sign) { return contains(run.err, sign); });
}

// The program is started without LD_LIBRARY_PATH, as its users may start it.
void start_probe(const Path& program, ProbeResult& result) {
  os::Command command{.program = program, .environment = {{"LD_LIBRARY_PATH", std::nullopt}}};
  const os::Completed run = os::capture(command, {.timeout = kProbeTimeLimit});
  if (!run.succeeded()) {
    result.ending = ProbeEnding::Failed;
    result.log = formatted("{}error: the probe was built, but ended with code {}\n", run.err, run.exit_code);
  }
  command.environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  const std::string loaded = os::capture(command, {.timeout = kProbeTimeLimit}).out;
  for (const std::string_view line : lines_of(loaded)) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string_view::npos || !trim(line).starts_with("libstdc++")) continue;
    result.loaded_libstdcxx = real_path(line.substr(arrow + 4, line.rfind(" (") - arrow - 4));
  }
}

ProbeResult probe_in(const Path& folder, const Toolkit& toolkit, const HostCompiler& host,
                     const JudgeOptions& options, Strings arguments) {
  if (const std::optional<int> standard = parse_standard(options.standard)) {
    arguments.push_back(formatted("-std=c++{:02}", *standard));
  }
  append(arguments, architecture_arguments(options.architectures));
  const std::string output = formatted("probe{}", options.source ? ".o" : os::platform().executable_suffix);
  if (options.source) {
    append(arguments, {"-x", "cu", "-dc", fs::absolute(*options.source).string(), "-o", output});
  } else {
    write_file(folder / "probe.cu", embedded_file("probes/probe.cu"));
    append(arguments, {"probe.cu", "-o", output});
  }
  os::Command command = isolated_nvcc(toolkit, host, arguments);
  command.folder = folder;
  command.environment["TMPDIR"] = ".";
  const os::Completed run = os::capture(command, {.timeout = kProbeTimeLimit});

  ProbeResult result{.ending = ProbeEnding::Failed, .log = os::decoded(run.out + run.err)};
  if (run.ending == os::Ending::TimedOut) result.log = "error: nvcc did not finish in ten minutes";
  if (!run.succeeded()) {
    if (machine_was_at_fault(run)) result.ending = ProbeEnding::CouldNotRun;
    return result;
  }
  if (contains(result.log, "flag is not supported with the configured host compiler")) return result;
  if (!is_file(folder / output)) return {ProbeEnding::Failed, result.log + "error: nvcc wrote no output"};
  result.ending = ProbeEnding::Passed;
  try {
    if (!options.source && !os::is_windows() && host.cross_processor.empty())
      start_probe(folder / output, result);
  } catch (const Error&) {
    return result;  // a temporary folder may forbid running programs; the build is then the whole proof
  }
  return result;
}

}  // namespace

os::Command isolated_nvcc(const Toolkit& toolkit, const HostCompiler& host, const Strings& arguments) {
  os::Command command{toolkit.nvcc, {"-ccbin", host.path.string()}, script_environment(host)};
  append(command.arguments, local_environment_arguments(toolkit, host));
  append(command.arguments, arguments);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    command.environment[name] = std::nullopt;
  }
  command.environment["LC_ALL"] = "C";
  return command;
}

ProbeResult run_probe(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options,
                      const Strings& flags) {
  try {
    const TempDir folder;
    return probe_in(folder.path(), toolkit, host, options, flags);
  } catch (const Error& problem) {
    return {ProbeEnding::CouldNotRun, formatted("error: {}", problem.what())};
  }
}

std::string first_error_in(std::string_view log) {
  constexpr std::size_t kLongest = 300;
  const std::vector<std::string_view> lines = lines_of(trim(log));
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "error") || contains(line, "fatal"); });
  if (lines.empty()) return "nvcc failed without a message";
  // collect2 only reports that the linker, on the line before, failed.
  const bool is_echo = error != lines.end() && error != lines.begin() && contains(*error, "exit status");
  return std::string(
      trim(error == lines.end() ? lines.front() : *(is_echo ? error - 1 : error)).substr(0, kLongest));
}

}  // namespace cukit
