#include "cache/generated_text.hpp"

#include <gmock/gmock.h>

namespace cukit {
namespace {

std::string generated_with(const std::string& body, int next_line, const std::string& rest = "int f();") {
  return "void k();\n#if 0\n" + body + "\n#endif\n# " + std::to_string(next_line) + " \"a.cu\"\n" + rest +
         "\n";
}

TEST(HostCode, AKernelsBodyAndLengthDoNotCount) {
  EXPECT_EQ(without_device_code(generated_with("{ a; }", 3), false),
            without_device_code(generated_with("{\n#if 1\nb;\n#else\n#endif\n}", 9), false));
}

TEST(HostCode, LinesCountWhenTheObjectMayRecordThem) {
  EXPECT_NE(without_device_code(generated_with("a", 3), true),
            without_device_code(generated_with("a", 4), true));
  EXPECT_NE(without_device_code(generated_with("a", 3, "int n = __builtin_LINE();"), false),
            without_device_code(generated_with("a", 4, "int n = __builtin_LINE();"), false));
}

TEST(HostCode, ALiveElseBranchCounts) {
  EXPECT_NE(without_device_code(generated_with("#else\nint a;", 3), false),
            without_device_code(generated_with("#else\nint b;", 3), false));
}

TEST(HostCode, TextInARawStringCounts) {
  EXPECT_NE(without_device_code("auto s = R\"x(\n#if 0\na\n#endif\n)x\";", false),
            without_device_code("auto s = R\"x(\n#if 0\nb\n#endif\n)x\";", false));
}

TEST(PreprocessedCode, MovedLinesDoNotCountButSystemHeadersDo) {
  const std::string code = without_line_numbers("# 1 \"a.cu\"\nint a;\nint b;\n", false);
  EXPECT_EQ(without_line_numbers("# 3 \"a.cu\" 2\n\nint a;\n# 40 \"a.cu\"\nint b;\n", false), code);
  EXPECT_NE(without_line_numbers("# 1 \"a.cu\" 3\nint a;\nint b;\n", false), code);
}

TEST(PreprocessedCode, ABlankLineInARawStringCounts) {
  EXPECT_NE(without_line_numbers("auto s = R\"(a\n\nb)\";\n", false),
            without_line_numbers("auto s = R\"(a\nb)\";\n", false));
}

TEST(FileNames, OnlyMarkersOutsideRawStringsAreRewritten) {
  const auto mark = [](std::string_view) { return std::string("X"); };
  EXPECT_EQ(with_file_names("# 1 \"a\"\ns = R\"(\n# 2 \"a\"\n)\";\n\t.file\t1 \"a\"\n", mark),
            "X\ns = R\"(\n# 2 \"a\"\n)\";\nX\n");
}

TEST(FileNames, PytorchsHeadersComputeNothingFromThemButTheirUsersMay) {
  const std::string header =
      "# 1 \"/env/site-packages/torch/include/c10/a.h\"\nvoid f(const char* = __builtin_FILE());\n";
  EXPECT_FALSE(asks_for_file_name(header));
  EXPECT_TRUE(asks_for_file_name(header + "# 2 \"/p/a.cu\"\nauto here = c10::SourceLocation::current();\n"));
}

}  // namespace
}  // namespace cukit
