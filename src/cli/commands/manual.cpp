#include "cli/command.hpp"
#include "cli/manual_pages.hpp"
#include "os/terminal.hpp"

namespace cukit::cli {
namespace {

int run_manual(const Arguments& arguments) {
  const auto page = arguments.value("--format") == "markdown" ? markdown_manual : man_page;
  os::write(os::Stream::Out, page(Registration::all_commands()));
  return 0;
}

Command describe_manual() {
  return {
      .name = "manual",
      .summary = "Print the reference to every command",
      .example = "cukit manual | man -l -",
      .options = {{"--format", "FORMAT", "a man page unless named", {"man", "markdown"}}},
      .run = run_manual,
  };
}

const Registration kManualCommand(describe_manual);

}  // namespace
}  // namespace cukit::cli
