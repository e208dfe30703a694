#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "setup/project/new_project.hpp"

namespace cukit::cli {
namespace {

int run_init(const Arguments& arguments) {
  const ToolRequest request{.cuda = arguments.value("--cuda").value_or(""),
                            .host = arguments.value("--host").value_or(""),
                            .components = arguments.list("--with"),
                            .architectures = requested_architectures(arguments).value_or(Strings())};
  const Path folder = real_path(arguments.operands.empty() ? "." : arguments.operands.front());
  for (const Path& file : create_project(folder, request, print_note))
    print_note(formatted("Wrote {}", file));
  print_note("Next, in that folder: cukit setup");
  return 0;
}

Command describe_init() {
  return {
      .name = "init",
      .topic = Topic::SetUp,
      .summary = "Start a project: write a cukit.toml, and in an empty folder a first program",
      .example = "cukit init --with cublas --arch h100",
      .operands = {"FOLDER", Count::AtMostOne, "the current folder unless named"},
      .options = {{"--cuda", "V", "the CUDA release; the one in use unless named"},
                  {"--host", "SPEC", "the host compiler, such as gcc@13; any unless named"},
                  {"--with", "LIST", "components that the project needs, such as cublas,cufft"},
                  architectures_option()},
      .run = run_init,
  };
}

const Registration kInitCommand(describe_init);

}  // namespace
}  // namespace cukit::cli
