#include "base/source_lines.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;

std::vector<HeaderName> headers_named_in(std::string_view source) {
  std::vector<HeaderName> headers;
  for (const Directive& directive : directives_in(source))
    headers.push_back(leading_header_name(directive.operand).value_or(HeaderName()));
  return headers;
}

TEST(SourceLines, CommentsAndContinuedLinesAreReadAsThePreprocessorDoes) {
  const std::vector<HeaderName> scan = headers_named_in(
      "\xEF\xBB\xBF#include <a//b.h>\r\n/* #include <no.h>\n*/ # /**/ inc\\\r\nlude \"c.h\" // __TIME__\n"
      "auto s = \"/*\"; int n = 1'000;\n#include <d.h>\n");
  EXPECT_THAT(scan, ElementsAre(HeaderName{"a//b.h"}, HeaderName{"c.h", true}, HeaderName{"d.h"}));
}

TEST(SourceLines, NoCompleteLineBeforeAnIncludeHidesIt) {
  std::mt19937 chance(4);
  const Strings pieces = {"\"/*\"", "'\"'",  "/* \" */", "R\"a(\n/*)a\"", "1'0", R"("\\")",
                          "x / y",  "'\\''", "\n",       "// /*\n"};
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto left = chance() % 6; left > 0; --left) text += pieces[chance() % pieces.size()] + " ";
    ASSERT_THAT(headers_named_in(text + "\n#include <a.h>\n/**/"), ElementsAre(HeaderName{"a.h"})) << text;
  }
}

TEST(SourceLines, CommentsRawStringsAndContinuationsCarryALineOn) {
  EXPECT_THAT(
      logical_lines("a /\\\n* \n*\\\n/ b\r\nu8R\"x(\n)\"\n)x\"\n\n// c \\\nd\n\"e\\\\\"/*\n*/\rFOOR\"(\n)\""),
      ElementsAre("a /\\\n* \n*\\\n/ b", "u8R\"x(\n)\"\n)x\"", "", "// c \\\nd", "\"e\\\\\"/*\n*/", "FOOR\"(",
                  ")\""));
}

TEST(SourceLines, OnlySpacesOutsideLiteralsAndHeaderNamesAreMerged) {
  EXPECT_EQ(code_in(" #if  HAS(<a//b.h>)/**/ <\t'  ' // why"), "#if HAS(<a//b.h>) < '  '");
}

TEST(LineMarkers, AreReadInBothSpellings) {
  const LineMarker marker = line_marker("# 12 \"a \\\"b.h\" 2 3\nint x;").value_or(LineMarker());
  EXPECT_EQ(marker.line, 12);
  EXPECT_EQ(marker.file, "a \\\"b.h");
  EXPECT_TRUE(marker.leaves_file() && marker.is_system_header() && !marker.enters_file());
  EXPECT_EQ(line_marker("#line 7", "#line ").value_or(LineMarker()).line, 7);
  EXPECT_EQ(markers_in("# 1 \"a\"\n# pragma x\ny # 2 \"b\"\n# 3\n").size(), 2U);
}

}  // namespace
}  // namespace cukit
