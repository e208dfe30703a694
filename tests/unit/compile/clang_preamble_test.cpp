#include <random>

#include "base/text.hpp"
#include "compile/clang/preamble.hpp"
#include "compile/dependency_file.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(ClangPreamble, EndsAtTheLastIncludeBeforeTheCode) {
  const std::string head = "// Title.\n#define N 4\n\n#  include<vector> /* why */\n#include <a.h>\n";
  const Preamble preamble = scan_preamble(head + "#define EDITED 1\nint x;\n#include <map>\n");
  EXPECT_THAT(preamble.directives, ElementsAre("#define N 4", "#include <vector>", "#include <a.h>"));
  EXPECT_THAT(preamble.lines, ElementsAre(2, 4, 5));
  EXPECT_EQ(preamble.bytes, head.size());
}

TEST(ClangPreamble, ByteOrderMarkAndCrLfChangeNothing) {
  const std::string head = "\xEF\xBB\xBF#define A \\\r\n  1\r\n#include <vector>\r\n";
  const Preamble preamble = scan_preamble(head + "int x;\r\n");
  EXPECT_THAT(preamble.directives, ElementsAre("#define A 1", "#include <vector>"));
  EXPECT_EQ(preamble.bytes, head.size());
}

TEST(ClangPreamble, EndsBeforeTheFirstUnwantedHeader) {
  const auto is_wanted = [](const std::string& name) { return name != "b"; };
  EXPECT_THAT(scan_preamble("#include <a>\n#define B\n#include <b>\n#include <c>\n", is_wanted).directives,
              ElementsAre("#include <a>"));
}

TEST(ClangPreamble, EndsAtAnyOtherDirective) {
  for (const char* const start : {"#if __has_include(\"a.h\")\n#endif\n", "#if __LINE__ > 1\n#endif\n",
                                  "#include NAME\n", "#pragma once\n", "#line 5\n", "#endif\n",
                                  "#include \"a.h\"\n", "#ifdef A\n#endif\n", "#include <b> junk\n"}) {
    EXPECT_THAT(scan_preamble(formatted("{}#include <a>\n", start)).directives, IsEmpty()) << start;
  }
}

TEST(ClangPreamble, NeverTakesAnIncludeThatIsInACommentOrALiteral) {
  for (const char* const source :
       {"// a \\\n#include <a>\n", "/*\n#include <a>\n*/\n", "#define S R\"(\n#include <a>\n)\"\n",
        "#define A \\\n#include <a>\n", "#define A /\\\n*\n#include <a>\n*/\n"}) {
    EXPECT_THAT(scan_preamble(source).directives, IsEmpty()) << source;
  }
}

TEST(ClangPreamble, KeepsLiteralsAndHeaderNamesAsWritten) {
  EXPECT_THAT(scan_preamble("#define URL \"a  //b\"\n#include <x//y.h>\n").directives,
              ElementsAre("#define URL \"a  //b\"", "#include <x//y.h>"));
}

TEST(ClangPreamble, TrustsOnlyStandardAndToolkitHeaders) {
  for (const char* const file : {"/usr/include/c++/12/vector", "/usr/include/stdio.h",
                                 "/usr/include/x86_64-linux-gnu/sys/types.h", "/cuda/include/mma.h"})
    EXPECT_TRUE(is_trusted_header(file, {"/cuda/include"})) << file;
  for (const char* const file : {"./stdio.h", "/cuda/include2/a.h", "/usr/include/eigen3/Eigen/Core"})
    EXPECT_FALSE(is_trusted_header(file, {"/cuda/include", "/usr/include"})) << file;
  EXPECT_TRUE(is_trusted_header("/usr/include/thrust/sort.h", {"/usr/include"}));
  EXPECT_FALSE(is_trusted_header("/usr/include/thrust/sort.h", {"/cuda/include"}));
}

TEST(ClangReports, AMakeRuleIsUnescaped) {
  EXPECT_THAT(parse_make_rule("job: a\\ b.cu \\\n c$$.h d\\#.h\n"),
              ElementsAre(Path("a b.cu"), Path("c$.h"), Path("d#.h")));
}

TEST(ClangPreamble, MessagesNameTheSourcesLines) {
  const Preamble preamble = scan_preamble("\n\n#include <a>\n\n#include <b>\n");
  EXPECT_EQ(with_source_places("In file included from k.cu:1:\nIn file included from p.txt:2:\n", "p.txt",
                               preamble, "k.cu"),
            "In file included from k.cu:5:\n");
}

TEST(ClangPreamble, CommentsAndLineEndsNeverChangeTheDirectives) {
  const Strings directives = {"#include <a.h>", "#include <b  c.h>", "#define A 1", "#define S \"/* x\"",
                              "#undef A"};
  const Strings gaps = {"", "\n", "// #include <no>\n", "/* \" \n#include <no>\n */\n", " \t"};
  const Strings endings = {"\n", "\r\n", " // it's\n", " /* a\nb */\n", " \\\n\n"};
  std::mt19937 random(6);  // NOLINT(*-random-generator-seed, cert-*): the test must repeat
  const auto any_of = [&](const Strings& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 500; ++round) {
    Strings expected;
    for (auto left = random() % 6; left > 0; --left) expected.push_back(any_of(directives));
    expected.push_back(directives.front());
    std::string head;
    for (const std::string& directive : expected) head += any_of(gaps) + directive + any_of(endings);
    const Preamble preamble = scan_preamble(head + any_of(gaps) + "int x;\n#include <late>\n");
    ASSERT_EQ(preamble.directives, expected) << head;
    ASSERT_EQ(preamble.bytes, head.size()) << head;
    // Cut anywhere, it gives a part of the same.
    const Preamble cut = scan_preamble(head.substr(0, random() % head.size()));
    expected.resize(cut.directives.size());
    ASSERT_EQ(cut.directives, expected) << head;
  }
}

}  // namespace
}  // namespace cukit
