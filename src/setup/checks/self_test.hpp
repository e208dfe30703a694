#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/console.hpp"

// `cukit doctor --self-test` runs cukit as a user would, on this machine's own tools. It changes no profile,
// and has a cache of its own.
namespace cukit {

enum class TestOutcome { Passed, Failed, Skipped };

// "passed", "failed", "skipped".
std::string_view name_of(TestOutcome outcome);

// Neither text names the user, the machine or a personal folder.
struct SelfTestResult {
  std::string name;
  TestOutcome outcome = TestOutcome::Passed;
  std::string summary;
  std::string log;  // the commands, and what they printed
};

// `finished` hears of each test as it ends.
std::vector<SelfTestResult> run_self_test(const std::function<void(const SelfTestResult&)>& finished,
                                          const Notify& notify);

std::string self_test_report(const std::vector<SelfTestResult>& results);

}  // namespace cukit
