#include "base/memo.hpp"

#include "support/sandbox.hpp"

namespace cukit {
namespace {

TEST(Memo, KeepsEmptyFieldsAndForgetsAFileThatWasCutShort) {
  const test::Sandbox sandbox;
  const Memo memo("test", KeyBuilder().add("key"));
  const Strings fields = {"", "two\nlines", ""};
  memo.remember(fields);
  EXPECT_EQ(memo.recall(3), fields);
  const std::string whole = read_file(memo.file());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    write_file(memo.file(), whole.substr(0, size));
    EXPECT_FALSE(memo.recall(0)) << size;
  }
}

TEST(Memo, ATrialRunsUntilItHasGivenAnAnswer) {
  const test::Sandbox sandbox;
  const Memo memo("test", KeyBuilder());
  EXPECT_EQ(memo.recall_or_try([] { return std::nullopt; }), std::nullopt);
  EXPECT_EQ(memo.recall_or_try([] { return false; }), false);
  EXPECT_EQ(memo.recall_or_try([] { return true; }), false);
}

}  // namespace
}  // namespace cukit
