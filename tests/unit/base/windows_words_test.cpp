#include "base/windows_words.hpp"

#include <random>

#include "base/text.hpp"
#include "support/sandbox.hpp"

namespace cukit::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Strings awkward_words(std::mt19937& random) {
  const Strings pieces = {"a", " ", "\t", "\\", "\"", "&", "^", "%", "!", "=", "(", "核"};
  Strings words(random() % 4);
  for (std::string& word : words) {
    for (auto left = random() % 6; left > 0; --left) word += pieces[random() % pieces.size()];
  }
  return words;
}

TEST(WindowsWords, FollowTheCRuntimesRules) {
  EXPECT_THAT(windows_words(R"("a b c" d e)"), ElementsAre("a b c", "d", "e"));
  EXPECT_THAT(windows_words(R"(a\\\b d"e f"g h)"), ElementsAre(R"(a\\\b)", "de fg", "h"));
  EXPECT_THAT(windows_words(R"(a\\\"b c)"), ElementsAre(R"(a\"b)", "c"));
  EXPECT_THAT(windows_words(R"(a\\\\"b c" d)"), ElementsAre(R"(a\\b c)", "d"));
  EXPECT_THAT(windows_words(R"(a"b"" c d)"), ElementsAre(R"(ab" c d)"));
}

TEST(WindowsWords, FinalBackslashDoesNotSwallowTheClosingQuote) {
  EXPECT_EQ(windows_quoted(R"(C:\Program Files\)"), R"("C:\Program Files\\")");
}

TEST(WindowsWords, AnyArgumentsSurviveBothKindsOfQuoting) {
  std::mt19937 random(4);
  for (int round = 0; round < 5000; ++round) {
    const Strings words = awkward_words(random);
    for (const auto quote : {windows_quoted, cmd_quoted}) {
      std::string line;
      for (const std::string& word : words) line += quote(word) + " ";
      ASSERT_EQ(windows_words(line), words) << line;
    }
  }
}

TEST(WindowsWords, NoOperatorOfCmdIsEverOutsideQuotes) {
  std::mt19937 random(5);
  for (int round = 0; round < 5000; ++round) {
    const std::string quoted = cmd_quoted(join(awkward_words(random), ""));
    bool in_quotes = false;
    for (const char letter : quoted) {
      in_quotes = in_quotes != (letter == '"');
      ASSERT_TRUE(in_quotes || !has(std::string_view("&^("), letter)) << quoted;
    }
    ASSERT_FALSE(in_quotes) << quoted;
  }
}

TEST(WindowsWords, LineBreakIsRefusedForCmd) {
  EXPECT_THAT(error_from([] { cmd_quoted("-DX\ndel *"); }).what(), HasSubstr("line break"));
}

}  // namespace
}  // namespace cukit::test
