#include "compile/nvcc/listing.hpp"

#include <random>

#include "base/text.hpp"
#include "compile/nvcc/passthrough_rules.hpp"
#include "compile/nvcc/shell_words.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;

std::string captured_plan(const std::string& release) {
  return read_file(test::data_file("plans/cuda-" + release + ".txt"));
}

std::string reason_for_declining(const std::string& plan) {
  const OrPassthrough<Listing> parsed = parse_listing(plan, "/tmp/scratch");
  return std::holds_alternative<Passthrough>(parsed) ? std::get<Passthrough>(parsed).reason : "";
}

class CapturedPlan : public testing::TestWithParam<std::string> {};

TEST_P(CapturedPlan, IsUnderstoodStepByStep) {
  const auto listing = std::get<Listing>(parse_listing(captured_plan(GetParam()), "/tmp/scratch"));
  std::map<Role, int> counts;
  for (const ListedCommand& command : listing.commands) ++counts[command.role];
  const std::map<Role, int> expected = {
      {Role::Preprocess, 3},     {Role::Dependencies, 1}, {Role::HostFrontEnd, 1}, {Role::DeviceCompile, 2},
      {Role::DeviceAssemble, 2}, {Role::Bundle, 1},       {Role::HostCompile, 1},  {Role::Link, 5}};
  EXPECT_EQ(counts, expected);
  const auto host = std::ranges::find(listing.commands, Role::HostCompile, &ListedCommand::role);
  EXPECT_EQ(host->source, "a.cu");
  EXPECT_EQ(host->inputs.back(), "/tmp/scratch/tmpxft_00000000_00000000-3_a.fatbin.c");
  EXPECT_TRUE(std::holds_alternative<Listing>(checked_listing(listing, {}, is_plain_host_word)));
}

INSTANTIATE_TEST_SUITE_P(Releases, CapturedPlan, testing::Values("12.0", "12.4", "12.9", "13.2", "13.5"));

TEST(ListingTest, AnUnknownToolIsDeclined) {
  EXPECT_EQ(reason_for_declining(replace_all(captured_plan("13.2"), "#$ ptxas ", "#$ tileiras ")),
            "unknown step in the plan");
}

TEST(ListingTest, AnUnknownTemporaryFileIsDeclined) {
  EXPECT_EQ(reason_for_declining(replace_all(captured_plan("13.2"), " -tused ", " --side /tmp/scratch/x ")),
            "unknown file in the plan");
}

TEST(ListingTest, ADamagedPlanNeverReadsATemporaryFileThatNothingWrites) {
  std::mt19937 chance(2);
  const std::string whole = captured_plan("12.9");
  for (int round = 0; round < 300; ++round) {
    const OrPassthrough<Listing> parsed =
        parse_listing(std::string(whole).erase(chance() % whole.size(), chance() % 600), "/tmp/scratch");
    if (std::holds_alternative<Passthrough>(parsed)) continue;
    Paths written;
    for (const ListedCommand& command : std::get<Listing>(parsed).commands) {
      for (const Path& input : command.inputs)
        ASSERT_TRUE(input.parent_path() != "/tmp/scratch" || has(written, input));
      append(written, command.outputs);
    }
  }
}

TEST(ShellWords, OnlyKnownVariablesAreExpanded) {
  EXPECT_THAT(*shell_words(R"("$P/cicc" -D "X=\"a b\"")", {{"P", "/a b"}}),
              ElementsAre("/a b/cicc", "-D", "X=\"a b\""));
  EXPECT_FALSE(shell_words(R"(gcc "a$x.cu")", {}));
}

TEST(ShellWords, RandomLinesAreSplitAsTheShellSplitsThem) {
  std::mt19937 chance(3);
  constexpr std::string_view kLetters = R"(ab  ""''\\$=,;*#)";
  for (int accepted = 0; accepted < 150;) {
    std::string line = "x ";
    for (auto left = chance() % 12; left > 0; --left) line += kLetters[chance() % kLetters.size()];
    const std::optional<Strings> words = shell_words(line, {});
    if (!words) continue;
    ++accepted;
    ASSERT_EQ(os::capture({"sh", {"-c", "printf '%s|' " + line}}).out, join(*words, "|") + "|") << line;
  }
}

}  // namespace
}  // namespace cukit
