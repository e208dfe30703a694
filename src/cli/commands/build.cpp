#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/build_support.hpp"
#include "setup/editors/compile_commands.hpp"

namespace cukit::cli {
namespace {

// In the order of Emit.
Strings emit_names() { return {"ptx", "cubin", "fatbin", "obj", "exe"}; }

int run_build(const Arguments& arguments) {
  const Strings names = emit_names();
  const BuildRequest request{
      .files = {arguments.operands.begin(), arguments.operands.end()},
      .emit = static_cast<Emit>(std::ranges::find(names, arguments.value("--emit").value_or("exe")) -
                                names.begin()),
      .output = arguments.value("--output"),
      .nvcc_arguments = arguments.trailing};
  check_build_request(request);
  const Toolchain toolchain = toolchain_for_build(arguments);
  const os::Command nvcc = build_command(request, toolchain);
  if (arguments.has("--compile-commands")) write_compile_commands(toolchain, nvcc);
  return static_cast<int>(build(nvcc, toolchain, arguments.has("--explain")) ? ExitCode::Done
                                                                             : ExitCode::Failed);
}

Command describe_build() {
  Command command{
      .name = "build",
      .topic = Topic::Compile,
      .summary = "Compile for this machine's GPU, linking the CUDA libraries that the source uses",
      .example = "cukit build saxpy.cu -- -O2",
      .operands = {"FILE", Count::AtLeastOne, "sources and objects"},
      .options = {{"--emit", "KIND", "what to make; an executable by default", emit_names()},
                  {"--output", "FILE", "the output; named after the first file by default", {}, "-o"},
                  {"--compile-commands", "",
                   "also describe the sources to clangd, in compile_commands.json"}},
      .trailing = "NVCC-ARGS...",
      .run = run_build};
  append(command.options, shared_build_options());
  return command;
}

const Registration kBuildCommand(describe_build);

}  // namespace
}  // namespace cukit::cli
