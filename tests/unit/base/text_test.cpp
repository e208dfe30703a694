#include "base/text.hpp"

#include <gmock/gmock.h>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/version.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;

TEST(Utf8, OnlyTheShortestSpellingOfAWholeCodePointIsValid) {
  for (const char* valid : {"", "k.cu", "\xc3\xa9", "\xe2\x82\xac", "\xf4\x8f\xbf\xbf"})
    EXPECT_TRUE(is_utf8(valid)) << valid;
  for (const char* wrong :
       {"\x80", "\xe9.cu", "\xe2\x82", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"})
    EXPECT_FALSE(is_utf8(wrong)) << wrong;
}

TEST(Text, PathsAndVersionsAreFormattedBare) {
  EXPECT_EQ(formatted("{} {} {:>3}", Path("a b"), Version{12, 4}, 7), "a b 12.4   7");
}

TEST(Text, SplitDropsEmptyPieces) { EXPECT_THAT(split(",a,,b c", ", "), ElementsAre("a", "b", "c")); }

TEST(Text, LinesKeepBlanksAndLoseCarriageReturns) {
  EXPECT_THAT(lines_of("a\r\n\nb"), ElementsAre("a", "", "b"));
}

TEST(Text, SizesRoundIntoTheNextUnit) {
  EXPECT_EQ(readable_size(999), "999 B");
  EXPECT_EQ(readable_size(999'999), "1.0 MB");
}

TEST(Text, OnlyACloseWordIsSuggested) {
  EXPECT_EQ(closest_match("biuld", {"build", "check"}), "build");
  EXPECT_EQ(closest_match("frobnicate", {"build", "check"}), std::nullopt);
}

TEST(Text, ShellWordsStayText) {
  EXPECT_EQ(shell_quoted("/usr/bin/g++"), "/usr/bin/g++");
  EXPECT_EQ(shell_quoted("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_quoted(""), "''");
}

TEST(Table, ColoursAndAccentsTakeNoColumns) {
  EXPECT_EQ(aligned_table({{"\x1b[1mé\x1b[0m", "x"}, {"abc", "y"}}), "\x1b[1mé\x1b[0m    x\nabc  y");
}

TEST(VersionTest, ComparesAsNumbers) {
  EXPECT_TRUE(Version::parse("12.10") > Version::parse("12.9.1"));
  EXPECT_TRUE(Version::parse("12") == Version::parse("12.0"));
}

TEST(VersionTest, ARequestCoversItsUpdatesOnly) {
  EXPECT_TRUE((Version{12, 4, 131}.matches({12, 4})));
  EXPECT_FALSE((Version{12, 40}.matches({12, 4})));
}

TEST(VersionTest, RefusesWhatIsNotDottedNumbers) {
  for (const char* text : {"", "12.", ".4", "12..4", "-1", "1.-0", "12a", "99999999999"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
}

TEST(Key, FieldBoundariesCount) {
  EXPECT_NE(KeyBuilder().add("ab").add("c").key(), KeyBuilder().add("a").add("bc").key());
}

}  // namespace
}  // namespace cukit
