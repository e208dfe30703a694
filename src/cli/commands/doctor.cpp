#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "install/driver_advice.hpp"
#include "setup/active.hpp"
#include "setup/checks/machine_checks.hpp"
#include "setup/checks/self_test.hpp"

namespace cukit::cli {
namespace {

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

void print_test(const SelfTestResult& result) {
  constexpr std::array kStyles = {Style::Good, Style::Bad, Style::Warning};
  print_line(formatted("{} {:<17} {}",
                       styled(formatted("{:<8}", name_of(result.outcome)),
                              kStyles.at(static_cast<std::size_t>(result.outcome))),
                       result.name, result.summary));
}

int run_doctors_self_test(const Arguments& arguments) {
  if (arguments.has("--fix"))
    throw Error("--self-test changes nothing, so it takes no --fix", "leave one out", ExitCode::Usage);
  const Path report = arguments.value("--report").value_or("cukit-self-test.txt");
  // A report that cannot be written should fail now, and not after minutes of tests.
  write_file(report, "");
  const bool as_json = arguments.has("--json");
  const std::vector<SelfTestResult> results = run_self_test(
      [&](const SelfTestResult& result) {
        if (!as_json) print_test(result);
      },
      print_note);
  write_file(report, self_test_report(results));
  Json tests = Json::array();
  for (const SelfTestResult& result : results)
    tests.push_back(
        {{"name", result.name}, {"status", name_of(result.outcome)}, {"summary", result.summary}});
  if (as_json) print_json({{"tests", tests}, {"report", report.string()}});
  print_note(formatted("wrote {}, which names no personal folder; attach it to a bug report", report));
  return std::ranges::count(results, TestOutcome::Failed, &SelfTestResult::outcome) == 0 ? 0 : 1;
}

int run_doctor(const Arguments& arguments) {
  if (arguments.has("--self-test")) return run_doctors_self_test(arguments);
  if (arguments.has("--report"))
    throw Error("--report belongs to --self-test", "add --self-test", ExitCode::Usage);
  DriverState driver = observe_driver();
  driver.install_advice = driver_install_advice();
  Checks checks = check_machine(driver, print_note);
  Strings fixed;
  if (arguments.has("--fix") && std::ranges::any_of(checks, &Check::cured_by_new_profile)) {
    try {
      reconfigure(print_note);
      fixed.emplace_back("profile");
      checks = check_machine(driver, print_note);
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
          .options = {{.name = "--fix", .help = "apply the fixes that stay within cukit's folder"},
                      {.name = "--self-test",
                       .help = "build with cukit in every way on this machine, and write a report"},
                      {"--report", "FILE", "where that report goes; cukit-self-test.txt by default"},
                      json_option()},
          .run = run_doctor};
}

const Registration kDoctorCommand(describe_doctor);

}  // namespace
}  // namespace cukit::cli
