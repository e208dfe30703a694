#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "compat/choice.hpp"
#include "compat/doctor/environment_checks.hpp"
#include "compat/doctor/program_checks.hpp"
#include "detect/detect.hpp"
#include "install/driver_advice.hpp"
#include "os/system.hpp"
#include "setup/active.hpp"
#include "setup/python.hpp"

namespace cukit::cli {
namespace {

// The profile's toolchain or, before there is a profile, the one that the first compile would choose.
std::optional<Toolchain> toolchain_to_examine(Checks& checks) {
  const auto describe = [](const Toolchain& toolchain) {
    return formatted("{} ({}) with {} ({})", title_of(toolchain.toolkit), toolchain.toolkit.root,
                     title_of(toolchain.host), toolchain.host.path);
  };
  try {
    if (std::optional<Toolchain> toolchain = existing_toolchain(print_note)) {
      checks.push_back(good("profile", formatted("`{}`: {}", toolchain->profile_name, describe(*toolchain))));
      return toolchain;
    }
  } catch (const Error& problem) {
    checks.push_back({"profile", Health::Problem, "profile-broken", problem.what(), problem.hint(), true});
    return std::nullopt;
  }
  const Inventory inventory = detect_inventory();
  // A toolkit that does not suit the machine is still examined, so that the later checks can say why.
  const Choice choice = choose_pair(inventory, {.toolkit_named = true}, print_note);
  if (!choice.chosen) {
    checks.push_back({"toolchain", Health::Problem, "no-toolchain", choice.problem, choice.fix, true});
    return std::nullopt;
  }
  Toolchain toolchain{
      .toolkit = choice.chosen->toolkit, .host = choice.chosen->host, .flags = choice.chosen->verdict.flags};
  checks.push_back(good("profile", "none yet; the first compile will take " + describe(toolchain)));
  checks.back().cured_by_new_profile = true;
  return toolchain;
}

std::optional<Version> cuda_of_active_pytorch() {
  try {
    return torch_of(default_python()).cuda;
  } catch (const Error&) {
    return std::nullopt;  // no Python, no PyTorch, or one without CUDA
  }
}

Checks examine_machine(const DriverState& driver) {
  const Variables variables = os::all_variables();
  Checks checks = check_driver(driver, variables);
  const std::optional<Toolchain> toolchain = toolchain_to_examine(checks);
  if (!toolchain) {
    append(checks, check_environment(std::nullopt, variables));
    return checks;
  }
  if (!has(toolchain->toolkit.components, "thrust")) {
    checks.push_back(
        {"toolkit", Health::Warning, "cccl-missing",
         formatted("{} lacks CCCL, which Thrust, CUB and cuda_fp16.h need", toolchain->toolkit.root),
         "add it (conda: cuda-cccl, pip: nvidia-cuda-cccl), or run `cukit install cuda`"});
  }
  append(checks, check_toolkit_fit(toolchain->toolkit, detect_devices()));
  append(checks, check_environment(toolchain->toolkit, variables));
  if (const auto cuda = cuda_of_active_pytorch()) checks.push_back(check_pytorch(*cuda, toolchain->toolkit));
  // After a problem the launch would only fail again, in vaguer words.
  if (driver.can_launch() && std::ranges::count(checks, Health::Problem, &Check::health) == 0) {
    checks.push_back(check_launch(*toolchain, driver.libcuda->gpus));
  }
  return checks;
}

void print_checks_json(const Checks& checks, const Strings& fixed) {
  constexpr std::array kStatuses = {"ok", "warning", "problem"};
  Json fields = {{"findings", Json::array()}, {"checks", Json::array()}, {"fixed", fixed}};
  for (const Check& check : checks) {
    const char* const status = kStatuses.at(static_cast<std::size_t>(check.health));
    fields["checks"].push_back({{"subject", check.subject}, {"status", status}, {"summary", check.summary}});
    if (check.health == Health::Good) continue;
    fields["findings"].push_back(
        {{"id", check.id}, {"cause", check.summary}, {"fix", check.fix}, {"severity", status}});
  }
  print_json(fields);
}

void print_checks(const Checks& checks) {
  const std::array marks = {styled("ok", Style::Good), styled("warning", Style::Warning),
                            styled("problem", Style::Bad)};
  std::vector<Strings> rows;
  for (const Check& check : checks) {
    rows.push_back({marks.at(static_cast<std::size_t>(check.health)), check.subject, check.summary});
    if (!check.fix.empty()) rows.push_back({"", "", "fix: " + check.fix});
  }
  print_line(aligned_table(rows));
}

int run_doctor(const Arguments& arguments) {
  DriverState driver = observe_driver();
  driver.install_advice = driver_install_advice();
  Checks checks = examine_machine(driver);
  Strings fixed;
  if (arguments.has("--fix") && std::ranges::any_of(checks, &Check::cured_by_new_profile)) {
    try {
      reconfigure(print_note);
      fixed.emplace_back("profile");
      checks = examine_machine(driver);
    } catch (const Error& problem) {
      print_note(formatted("could not write a working profile: {}; `cukit setup` installs what is missing",
                           problem.what()));
    }
  }
  if (arguments.has("--json")) {
    print_checks_json(checks, fixed);
  } else {
    print_checks(checks);
  }
  return std::ranges::count(checks, Health::Problem, &Check::health) == 0 ? 0 : 1;
}

Command describe_doctor() {
  return {.name = "doctor",
          .topic = Topic::Diagnose,
          .summary = "Check the whole chain, from the kernel module to a running kernel",
          .example = "cukit doctor",
          .options = {{.name = "--fix", .help = "Apply the fixes that stay within cukit's folder"},
                      {.name = "--json", .help = "Print JSON"}},
          .run = run_doctor};
}

const Registration kDoctorCommand(describe_doctor);

}  // namespace
}  // namespace cukit::cli
