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

// nvcc.exe and cl.exe print the name of each source.
bool is_source_name(std::string_view line) {
  return !contains(trim(line), " ") && has(std::array{".cu", ".c", ".cpp"}, Path(trim(line)).extension());
}

// MSVC translates the word "error", but not the number after it, as in "Fehler C1083:" and "LNK1104 :".
bool has_msvc_error_number(std::string_view line) {
  return std::ranges::any_of(split(line, " :"), [](const std::string& word) {
    return starts_with_any(word, {"C1", "C2", "C3", "D8", "LNK1", "LNK2"}) && word.size() >= 5 &&
           parse_integer(word.substr(word.starts_with("LNK") ? 3 : 1)).value_or(0) >= 1000;
  });
}

// A Windows program that cannot start prints nothing, and nvcc.exe passes its exit code on.
std::string silent_failure(const os::Completed& run) {
  const auto status = static_cast<std::uint32_t>(run.exit_code);
  constexpr std::array kLoaderFailures = {0xC000007BU, 0xC0000135U, 0xC0000139U};
  if (has(kLoaderFailures, status))
    return formatted("error: nvcc or the host compiler lacks a DLL, or found a wrong one (code 0x{:X})",
                     status);
  return formatted("error: nvcc or the host compiler ended with code {} and no message",
                   run.exit_code < 0 ? formatted("0x{:X}", status) : std::to_string(status));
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
    if (std::ranges::all_of(lines_of(trim(result.log)), is_source_name)) result.log = silent_failure(run);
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
  std::vector<std::string_view> lines = lines_of(log);
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty() || is_source_name(line); });
  const auto error = std::ranges::find_if(lines, [](std::string_view line) {
    return contains(line, "error") || contains(line, "fatal") || has_msvc_error_number(line);
  });
  if (lines.empty()) return "nvcc failed without a message";
  // collect2 only reports that the linker, on the line before, failed.
  const bool is_echo = error != lines.end() && error != lines.begin() && contains(*error, "exit status");
  return std::string(
      trim(error == lines.end() ? lines.front() : *(is_echo ? error - 1 : error)).substr(0, kLongest));
}

}  // namespace cukit
