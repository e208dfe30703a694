#include "setup/project/lock.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/install_prompts.hpp"

namespace cukit::cli {
namespace {

int run_lock(const Arguments& arguments) {
  const std::optional<Project> project = find_project();
  if (!project) {
    throw Error("there is no cukit.toml here or above",
                R"(write one, with lines such as cuda = "12.4" and host = "gcc@13")");
  }
  const LockOptions options{source_choice(arguments), arguments.list("--platform"),
                            arguments.has("--update")};
  if (arguments.has("--check") && options.update) {
    throw Error("--check changes nothing, so it cannot go with --update", "leave one out", ExitCode::Usage);
  }
  if (arguments.has("--check")) {
    check_lock(*project, options);
    print_note(formatted("{} is up to date", project->lock_file()));
    return 0;
  }
  const std::vector<InstallPlan> pinned = read_lock(*project);
  const std::vector<InstallPlan> plans = plans_to_lock(*project, options, print_note);
  std::vector<Strings> rows;
  rows.reserve(plans.size());
  for (const InstallPlan& plan : plans) {
    rows.push_back({plan.id(), plan.platform, std::string(source_name(plan.source)),
                    formatted("{} packages", plan.packages.size())});
  }
  if (plans != pinned) write_file_atomically(project->lock_file(), plans_text(plans));
  print_line(aligned_table(rows));
  print_note(formatted("{} {}", project->lock_file(), plans == pinned ? "is up to date" : "is written"));
  return 0;
}

Command describe_lock() {
  std::vector<Option> options = source_options();
  options.push_back({"--update", "", "choose afresh, instead of keeping what is pinned"});
  options.push_back({"--check", "", "change nothing, and fail if cukit.lock is missing or out of date"});
  return {
      .name = "lock",
      .topic = Topic::Install,
      .summary = "Pin by hash, in cukit.lock, what this project's cukit.toml asks for",
      .example = "cukit lock --platform windows-x86_64",
      .options = std::move(options),
      .run = run_lock,
  };
}

const Registration kLockCommand(describe_lock);

}  // namespace
}  // namespace cukit::cli
