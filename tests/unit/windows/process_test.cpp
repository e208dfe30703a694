#include "os/process.hpp"

#include <thread>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"
#include "os/terminal.hpp"
#include "support/sandbox.hpp"

namespace cukit::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

os::Command as_child(const std::string& role, const Strings& arguments = {}) {
  return {os::current_executable(), arguments, {{"CUKIT_TEST_ROLE", role}}};
}

int play(const std::string& role, const Strings& arguments) {
  if (role == "echo") os::write(os::Stream::Out, join(arguments, "\n"));
  if (role == "variable") os::write(os::Stream::Out, os::variable(arguments[0]).value_or("unset"));
  if (role == "flood") {
    for (const auto stream : {os::Stream::Err, os::Stream::Out})
      os::write(stream, std::string(3'000'000, 'x'));
  }
  if (role == "hold-lock") {
    const os::FileLock lock = os::FileLock::acquire(arguments[0], std::chrono::minutes(1)).value();
    write_file(arguments[0] + ".held", "");
    os::sleep_for(60s);
  }
  if (role == "parent") os::run_attached(as_child("hold-lock", arguments));
  return role == "fail" ? 300 : 0;
}

// The test program is its own child: with a role it ends here, before any test runs.
const bool kIsChild = [] {
  const std::optional<std::string> role = os::variable("CUKIT_TEST_ROLE");
  if (!role) return false;
  const Strings words = os::program_arguments(0, nullptr);
  std::_Exit(play(*role, {words.begin() + 1, words.end()}));
}();

TEST(WindowsProcess, AwkwardArgumentsArriveUnchanged) {
  const Strings arguments = {"a b", "", "(x86)", "a&b", "%PATH%", "^!", "C:\\a b\\", "\\\"", "*", "核函数"};
  EXPECT_EQ(os::capture(as_child("echo", arguments)).out, join(arguments, "\n"));
}

TEST(WindowsProcess, ExitCodeIsNotCutToAByte) {
  EXPECT_EQ(os::capture(as_child("fail")).exit_code, 300);
  EXPECT_EQ(os::run_attached(as_child("fail")), 300);
}

TEST(WindowsProcess, VariableIsReplacedWhateverItsLetterCase) {
  Sandbox sandbox;
  sandbox.set_variable("Mixed_Case", "old");
  os::Command command = as_child("variable", {"mixed_case"});
  command.environment["MIXED_CASE"] = "新";
  EXPECT_EQ(os::capture(command).out, "新");
  command.environment["MIXED_CASE"] = std::nullopt;
  EXPECT_EQ(os::capture(command).out, "unset");
}

TEST(WindowsProcess, FullPipesOfSeveralChildrenDoNotBlock) {
  parallel_for(3, 3, [](std::size_t) {
    const os::Completed run = os::capture(as_child("flood"));
    EXPECT_EQ(run.out.size(), 3'000'000U);
    EXPECT_EQ(run.err.size(), 3'000'000U);
  });
}

TEST(WindowsProcess, StopEndsGrandchildrenAndFreesTheirLocks) {
  const Sandbox sandbox;
  const Path lock = sandbox.root() / "lock";
  std::stop_source stop;
  const std::jthread stopper([&](const std::stop_token& test_ended) {
    while (!is_file(lock.string() + ".held") && !test_ended.stop_requested()) os::sleep_for(10ms);
    EXPECT_FALSE(os::FileLock::try_acquire(lock));
    stop.request_stop();
  });
  EXPECT_EQ(os::capture(as_child("parent", {lock.string()}), {.stop = stop.get_token()}).ending,
            os::Ending::Stopped);
  bool freed = false;
  for (int tries = 0; tries < 500 && !freed; ++tries, os::sleep_for(10ms)) {
    freed = os::FileLock::try_acquire(lock).has_value();
  }
  EXPECT_TRUE(freed);
}

TEST(WindowsProcess, TimeoutEndsTheChild) {
  const Sandbox sandbox;
  const os::Command sleeper = as_child("hold-lock", {(sandbox.root() / "lock").string()});
  EXPECT_EQ(os::capture(sleeper, {.timeout = 200ms}).ending, os::Ending::TimedOut);
}

TEST(WindowsProcess, BatchFileIsFoundOnTheCommandsPathAndAnArgumentAddsNoCommand) {
  const Sandbox sandbox;
  sandbox.write("my tools/greet.bat", "@echo %1\r\n@exit /b 7\r\n");
  const os::Completed run =
      os::capture({"greet", {"a & echo added"}, {{"PATH", (sandbox.root() / "my tools").string()}}});
  EXPECT_EQ(run.out, "\"a & echo added\"\r\n");
  EXPECT_EQ(run.exit_code, 7);
}

TEST(WindowsProcess, MissingProgramIsNamed) {
  EXPECT_THAT(error_from([] { os::capture({"no-such-tool"}); }).what(), HasSubstr("cannot run no-such-tool"));
}

TEST(WindowsProcess, CommandLineOverTheLimitIsRefusedWithTheLimit) {
  EXPECT_THAT(error_from([] { os::capture(as_child("echo", {std::string(40'000, 'x')})); }).what(),
              HasSubstr("Windows allows 32766"));
}

}  // namespace
}  // namespace cukit::test
