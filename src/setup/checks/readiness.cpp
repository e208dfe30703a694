#include "setup/checks/readiness.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "compat/judge.hpp"
#include "compat/probe.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/detect.hpp"
#include "os/system.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/nvcc_command.hpp"

namespace cukit {
namespace {

// The profile's repairs belong to its own compiler, so another must work with none.
void check_named_host(std::string_view variable, const Path& named, const Toolchain& toolchain,
                      const Notify& notify) {
  if (names_compiler(named, toolchain.host.path)) return;
  std::string problem;
  std::string cure = formatted("unset {}", variable);
  try {
    const HostCompiler host = host_at(is_folder(named) ? named / (os::is_windows() ? "cl" : "g++") : named);
    const Verdict verdict = judge_pair(toolchain.toolkit, host, {}, notify);
    if (verdict.outcome == Outcome::Works) {
      notify(formatted("{} makes nvcc use {} in place of the profile's compiler; that works too", variable,
                       title_of(host)));
      return;
    }
    problem = verdict.reason;
    if (verdict.usable()) {
      cure +=
          formatted(", or run `cukit setup --host {}{}`, which adds the flags that it needs",
                    shell_quoted(host.path.string()), verdict.needs_consent() ? " --allow-unsupported" : "");
    }
  } catch (const Error& error) {
    problem = error.what();
  }
  throw Error(
      formatted(
          "{} makes nvcc use {} in place of the profile's compiler, and that does not work as it is: {}",
          variable, named, problem),
      cure, ExitCode::NoToolchain);
}

// Each PyTorch release names its C++ standard in the module that builds extensions.
std::string standard_of(const Torch& torch) {
  const std::optional<std::string> builder = try_read_file(torch.folder / "utils" / "cpp_extension.py");
  return builder && !contains(*builder, "-std=c++17") && contains(*builder, "-std=c++20") ? "-std=c++20"
                                                                                          : "-std=c++17";
}

}  // namespace

void check_host_override(const Toolchain& toolchain, const Notify& notify) {
  // A script leaves ' -ccbin ' behind when the variable with the compiler's name is empty.
  for (const char* const name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    const std::string value = os::variable(name).value_or("");
    if (!trim(value).ends_with("-ccbin")) continue;
    throw Error(
        formatted("{} ends with -ccbin and names no compiler, so nvcc takes its next argument for one", name),
        formatted("unset {}, or put a compiler after -ccbin", name), ExitCode::NoToolchain);
  }
  const Invocation flags = whole_invocation({});
  const std::optional<std::string> named = flags.host_compiler();
  if (!named) return;
  const bool is_appended = contains(os::variable("NVCC_APPEND_FLAGS").value_or(""), *named);
  const char* const variable = is_appended ? "NVCC_APPEND_FLAGS" : "NVCC_PREPEND_FLAGS";
  check_named_host(flags.has("--compiler-bindir") ? variable : "NVCC_CCBIN", *named, toolchain, notify);
}

void check_with_torch(const Toolchain& toolchain, const Torch& torch, const Notify& notify) {
  // PyTorch passes CC to nvcc as -ccbin.
  if (const auto named = os::variable("CC"); named && !os::is_windows())
    check_named_host("CC", *named, toolchain, notify);
  if (!os::is_windows() && !is_file(torch.python_headers / "Python.h")) {
    notify(
        formatted("warning: {} has no Python.h, which most extensions include; install your system's "
                  "python3-dev or python3-devel",
                  torch.python_headers));
  }
  const Path headers = torch.folder / "include";
  if (!is_folder(headers)) {
    notify(formatted("warning: {} holds no headers, so no compile could prove the match", torch.folder));
    return;
  }
  // One architecture proves the headers as well as all would.
  const Strings architectures = architectures_for_build_tools(toolchain);
  const std::string architecture = "-arch=" + (architectures.empty() ? "native" : architectures.front());
  os::Command nvcc =
      nvcc_command(toolchain, {standard_of(torch), "--expt-relaxed-constexpr", "-I", headers.string(),
                               architecture, "-c", "probe.cu", "-o", "probe.o"});
  KeyBuilder key;
  key.add_list(nvcc.arguments).add_stamp(headers).add_stamp(nvcc.program).add_stamp(toolchain.host.path);
  for (const Path& folder : toolchain.toolkit.include_folders) key.add_stamp(folder);
  const Memo memo("pytorch", key.add(embedded_file("probes/pytorch_probe.cu")));
  if (memo.recall(1)) return;

  notify(formatted("compiling a kernel with the CUDA headers of PyTorch {}", torch.version));
  const TempDir folder;
  write_file(folder.path() / "probe.cu", embedded_file("probes/pytorch_probe.cu"));
  nvcc.folder = folder.path();
  if (const os::Completed run = os::capture(nvcc); !run.succeeded()) {
    throw Error(formatted("{} cannot compile the CUDA headers of PyTorch {}: {}",
                          pair_title(toolchain.toolkit, toolchain.host), torch.version,
                          first_error_in(run.out + run.err)),
                "add a missing library with `--with NAME`, or name another compiler with `--host`",
                ExitCode::NoToolchain);
  }
  memo.remember({"passed"});
}

}  // namespace cukit
