#include <gtest/gtest.h>

#include "run/warm/cut.hpp"
#include "run/warm/host_cut.hpp"

namespace cukit {
namespace {

std::string filler(std::size_t size) { return "int x;" + std::string(size, ' ') + "\n"; }

// a.cu includes k.cuh, which includes a large system header.
std::string preprocessed(const std::string& in_header, const std::string& in_main) {
  return "# 0 \"a.cu\"\n# 0 \"<command-line>\"\n# 1 \"a.cu\"\n# 1 \"k.cuh\" 1\n# 1 \"/usr/big.h\" 1 3\n" +
         filler(10'000) + "# 3 \"k.cuh\" 2\n" + in_header + filler(1000) + "# 5 \"a.cu\" 2\n" + in_main;
}

std::optional<Cut> cut_after_edit(const std::string& before, const std::string& after) {
  return Outline(after).cut_for(Outline(before).fingerprint());
}

TEST(WarmCut, AnEditInTheMainFileCutsAfterItsLastInclude) {
  const std::string text = preprocessed("a\n", "new\n");
  const Cut cut = cut_after_edit(preprocessed("a\n", "old\n"), text).value_or(Cut());
  EXPECT_EQ(text.substr(cut.offset), "new\n");
  EXPECT_EQ(cut.open_files, (std::vector<OpenFile>{{"a.cu", 5}}));
}

TEST(WarmCut, AnEditInAHeaderLeavesItAndItsIncluderOpen) {
  const Cut cut = cut_after_edit(preprocessed("old\n", ""), preprocessed("new\n", "")).value_or(Cut());
  EXPECT_EQ(cut.open_files, (std::vector<OpenFile>{{"a.cu", 5}, {"k.cuh", 3}}));
}

TEST(WarmCut, AFileThatIsMostlyTailIsNotCut) {
  EXPECT_FALSE(Outline(preprocessed("", filler(50'000))).cut_for(""));
}

std::optional<HostCut> cut_of_host_code(const std::string& end_of_head) {
  const std::string text = preprocessed("", "");
  const std::string generated =
      "# 1 \"a.cu\"\n#pragma GCC diagnostic ignored \"-Wattributes\"\n# 1 \"/usr/big.h\" 3\n" + filler(1000) +
      end_of_head + "# 5 \"a.cu\"\nint main() {}\n";
  return host_cut(generated, text, Outline(text).cut_for("").value_or(Cut()));
}

TEST(HostCut, TheTailRepeatsThePragmasThatIgnoreWarnings) {
  EXPECT_EQ(cut_of_host_code("").value_or(HostCut()).pragmas,
            "#pragma GCC diagnostic ignored \"-Wattributes\"\n");
}

TEST(HostCut, NeitherAnOpenDiagnosticPushNorCudafesOwnTextEndsTheHead) {
  const std::string end = "#pragma GCC diagnostic push\n# 1 \"nvcc_internal_extended_lambda\"\nint y;\n";
  EXPECT_GT(cut_of_host_code(end).value_or(HostCut()).offset,
            cut_of_host_code("").value_or(HostCut()).offset);
}

TEST(HostCut, NothingThatAPrecompiledHeaderLosesMayBeInForce) {
  EXPECT_TRUE(cut_of_host_code("#pragma pack(push, 1)\nstruct S { char c = '{'; };\n#pragma pack(pop)\n"));
  for (const char* const open :
       {"#pragma pack(1)\n", "#pragma GCC visibility push(hidden)\n", "namespace n {\n",
        "#pragma GCC optimize(\"O0\")\n", "#pragma GCC diagnostic error \"-Wshadow\"\n"})
    EXPECT_FALSE(cut_of_host_code(open)) << open;
}

TEST(HostCut, AssemblyMayDifferOnlyInTheNumbersOfItsLabels) {
  EXPECT_TRUE(is_same_assembly(".L3:\n.L4:\njmp .L3\n", ".L7:\n.L9:\njmp .L7\n"));
  EXPECT_FALSE(is_same_assembly(".L3:\n.L4:\njmp .L3\n", ".L7:\n.L9:\njmp .L9\n"));
  EXPECT_FALSE(is_same_assembly("lea .LC0\n", "lea .LC1\n"));
}

}  // namespace
}  // namespace cukit
