#include "doctor/program_checks.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/probe.hpp"
#include "compat/releases.hpp"
#include "detect/architectures.hpp"
#include "detect/names.hpp"
#include "doctor/explain.hpp"
#include "os/code_page.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Check failed_launch(std::string_view step, const os::Completed& run) {
  const std::string log =
      run.ending == os::Ending::TimedOut ? "error: it did not finish" : os::decoded(run.out + run.err);
  const std::vector<ExplainedFinding> findings = explain(log);
  if (!findings.empty()) {
    return {"kernel launch", Health::Problem, findings[0].id, formatted("{}: {}", step, findings[0].cause),
            findings[0].fix};
  }
  return {"kernel launch", Health::Problem, "launch-failed", formatted("{}: {}", step, first_error_in(log)),
          "run `nvidia-smi` to see whether the GPU is full, reserved or in error"};
}

}  // namespace

Check check_pytorch(const Version& cuda, const Toolkit& toolkit) {
  // PyTorch refuses another major version, and only warns of another minor one.
  if (cuda.part(0) == toolkit.version.part(0)) {
    return good("PyTorch",
                formatted("built with CUDA {}, so {} can build its extensions", cuda, title_of(toolkit)));
  }
  return {"PyTorch", Health::Warning, "pytorch-mismatch",
          formatted("PyTorch was built with CUDA {}, so it refuses to build extensions with {}", cuda,
                    title_of(toolkit)),
          formatted("run `cukit setup --cuda {}`, then build under `cukit exec -- pip install ...`", cuda)};
}

Check check_launch(const Toolchain& toolchain, const std::vector<Gpu>& gpus) {
  Strings architectures = toolchain.architectures;
  for (const Gpu& gpu : toolchain.architectures.empty() ? gpus : std::vector<Gpu>()) {
    const std::string name = formatted("sm_{}", gpu.arch);
    if (targets_gpu(toolchain.toolkit.version, gpu.arch) && !has(architectures, name))
      architectures.push_back(name);
  }
  const TempDir folder;
  const Path program = folder.path() / formatted("launch{}", os::platform().executable_suffix);
  write_file(folder.path() / "launch.cu", embedded_file("probes/launch.cu"));
  Strings arguments = toolchain.flags;
  append(arguments, architecture_arguments(architectures));
  append(arguments, {"launch.cu", "-o", program.filename().string()});
  os::Command build = isolated_nvcc(toolchain.toolkit, toolchain.host, arguments);
  build.folder = folder.path();

  const os::CaptureOptions limit{.timeout = std::chrono::minutes(2)};
  if (const os::Completed built = os::capture(build, limit); !built.succeeded()) {
    return failed_launch("a test kernel does not build", built);
  }
  const os::Completed run = os::capture({program}, limit);
  if (run.succeeded()) {
    return good("kernel launch",
                formatted("a kernel built with {} gave the right answer on {} GPU{}",
                          title_of(toolchain.toolkit), trim(run.out), trim(run.out) == "1" ? "" : "s"));
  }
  Check check = failed_launch("a test kernel does not run", run);
  if (check.id == "no-kernel-image" && !toolchain.architectures.empty()) {
    check.summary =
        formatted("the profile builds for {}, which the GPU cannot run", join(architectures, ", "));
    check.fix = formatted("run `cukit config --arch sm_{}`", gpus.front().arch);
  }
  return check;
}

}  // namespace cukit
