#include "cache/include_scan.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "cache/compiler_reports.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;

TEST(IncludeScanTest, CommentsAndContinuedLinesAreReadAsThePreprocessorDoes) {
  const IncludeScan scan = scan_includes(
      "\xEF\xBB\xBF#include <a//b.h>\r\n/* #include <no.h>\n*/ # /**/ inc\\\r\nlude \"c.h\" // __TIME__\n"
      "auto s = \"/*\"; int n = 1'000;\n#include <d.h>\n");
  EXPECT_THAT(scan.included, ElementsAre(HeaderName{"a//b.h"}, HeaderName{"c.h", true}, HeaderName{"d.h"}));
  EXPECT_EQ(scan.unpredictable, "");
}

TEST(IncludeScanTest, TestsAreFoundThroughWrapperMacros) {
  EXPECT_THAT(
      scan_includes("#define HAS(x) __has_include(x)\n#if HAS( <a.h> )\n#define B \"b.h\"\n").mentioned,
      ElementsAre(HeaderName{"a.h"}, HeaderName{"b.h", true}));
}

TEST(IncludeScanTest, WhatContentsCannotSettleIsNamed) {
  EXPECT_EQ(scan_includes("#embed \"a.bin\"").unpredictable, "#embed");
  EXPECT_EQ(scan_includes("char d[] = __DATE__;").unpredictable, "__DATE__");
  EXPECT_EQ(scan_includes("#if __has_include(TEXT(a.h))").unpredictable, "a computed __has_include");
  EXPECT_EQ(scan_includes("#if defined(__has_include) && (1)").unpredictable, "");
}

TEST(IncludeScanTest, NoCompleteLineBeforeAnIncludeHidesIt) {
  std::mt19937 chance(4);
  const Strings pieces = {"\"/*\"", "'\"'",  "/* \" */", "R\"a(\n/*)a\"", "1'0", R"("\\")",
                          "x / y",  "'\\''", "\n",       "// /*\n"};
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto left = chance() % 6; left > 0; --left) text += pieces[chance() % pieces.size()] + " ";
    ASSERT_THAT(scan_includes(text + "\n#include <a.h>\n/**/").included, ElementsAre(HeaderName{"a.h"}))
        << text;
  }
}

TEST(CompilerReports, AMakeRuleIsUnescaped) {
  EXPECT_THAT(parse_make_rule("job: a\\ b.cu \\\n c$$.h d\\#.h\n"),
              ElementsAre(Path("a b.cu"), Path("c$.h"), Path("d#.h")));
}

TEST(CompilerReports, ASurveyKeepsFoldersThatDoNotExistYet) {
  const auto survey = parse_survey(
      "Reading specs from /x/specs\n /x y/cc1plus -quiet -v\nignoring nonexistent directory \"gen\"\n"
      "#include <...> search starts here:\n /usr/include\nEnd of search list.\n as -v --64\n");
  EXPECT_THAT(survey->header_folders, ElementsAre(Path("gen"), Path("/usr/include")));
  EXPECT_THAT(survey->search_order, ElementsAre(Path("/usr/include")));
  EXPECT_THAT(survey->programs, ElementsAre(Path("/x/specs"), Path("/x y/cc1plus"), Path("as")));
}

}  // namespace
}  // namespace cukit
