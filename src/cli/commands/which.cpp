#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "setup/tool_paths.hpp"

namespace cukit::cli {
namespace {

int run_which(const Arguments& arguments) {
  const ResolvedProfile resolved = profile_for_shell(arguments);
  const Path path =
      path_of_tool(resolved.toolchain, arguments.operands.empty() ? "nvcc" : arguments.operands.front());
  if (arguments.has("--json")) {
    print_json({{"path", path.string()}, {"profile", profile_json(resolved)}});
  } else {
    print_line(path.string());
  }
  return 0;
}

Command describe_which() {
  return {
      .name = "which",
      .topic = Topic::SetUp,
      .summary = "Print the path of a tool that `cukit exec` would use here",
      .example = "cukit which ptxas",
      .operands = {"TOOL", Count::AtMostOne,
                   "nvcc (the default), another of the toolkit's programs, `host` or `cuda`"},
      .options = {profile_option(), json_option()},
      .run = run_which,
  };
}

const Registration kWhichCommand(describe_which);

}  // namespace
}  // namespace cukit::cli
