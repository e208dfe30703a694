#include "base/text.hpp"
#include "compile/msvc/directives.hpp"
#include "compile/msvc/windows_listing.hpp"
#include "compile/nvcc/only_arch.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

const char* const kWindowsScratch = "C:/users/a/Temp";

std::string windows_plan() { return read_file(test::data_file("windows/plan-13.0.txt")); }

std::string windows_refusal(std::string_view from, std::string_view to) {
  const OrPassthrough<Listing> parsed =
      parse_windows_listing(replace_all(windows_plan(), from, to), kWindowsScratch);
  return std::holds_alternative<Passthrough>(parsed) ? std::get<Passthrough>(parsed).reason : "";
}

// A quoted name keeps its quote, and a probed one starts with ?.
Strings names_sought_by(const Strings& texts) {
  const std::variant<SoughtHeaders, Uncacheable> found = header_names_in(texts);
  if (const auto* const refusal = std::get_if<Uncacheable>(&found)) return {refusal->reason};
  Strings names;
  for (const SoughtHeader& header : std::get<SoughtHeaders>(found).names)
    names.push_back(
        formatted("{}{}{}", header.is_probed ? "?" : "", header.is_quoted ? "\"" : "", header.name));
  if (std::get<SoughtHeaders>(found).computes_quoted_name) names.emplace_back("any");
  return names;
}

TEST(WindowsListing, IsUnderstoodStepByStep) {
  const auto listing = std::get<Listing>(parse_windows_listing(windows_plan(), kWindowsScratch));
  std::vector<Role> roles;
  std::ranges::transform(listing.commands, std::back_inserter(roles), &ListedCommand::role);
  using enum Role;
  EXPECT_THAT(roles, ElementsAre(Preprocess, Preprocess, Dependencies, HostFrontEnd, DeviceCompile,
                                 DeviceAssemble, Bundle, HostCompile));
  EXPECT_THAT(listing.commands.front().words, Contains("-DTEXT=\"a b\""));
  EXPECT_THAT(cl_values(listing.commands.front().words, "FI"), ElementsAre("cuda_runtime.h"));
  EXPECT_THAT(listing.commands.back().outputs, ElementsAre("kernel.obj"));
  EXPECT_EQ(listing.commands.back().inputs.size(), 3U);
  EXPECT_EQ(listing.warnings, "kernel.cu\r\n");
}

TEST(WindowsListing, LosesPtxasWhenOnlyPtxSuitsTheGpu) {
  const auto whole = std::get<Listing>(parse_windows_listing(windows_plan(), kWindowsScratch));
  const Listing listing = with_only_code_for({90}, whole, false);
  EXPECT_EQ(listing.commands.size(), whole.commands.size() - 1);
  EXPECT_EQ(std::ranges::count(listing.commands, Role::DeviceAssemble, &ListedCommand::role), 0);
  EXPECT_EQ(std::ranges::find(listing.commands, Role::Bundle, &ListedCommand::role)->inputs.size(), 1U);
}

TEST(WindowsListing, WhatCmdWouldChangeIsDeclined) {
  EXPECT_EQ(windows_refusal("a b", "%OS%"), "shell syntax in the plan");
  EXPECT_EQ(windows_refusal("a b", "a&b"), "shell syntax in the plan");
  EXPECT_EQ(windows_refusal("-Fo\"kernel.obj", "-Fo\"kernel"), "unknown step in the plan");
  EXPECT_NE(windows_refusal("users/a/", "USERS/A~1/"), "");
}

TEST(WindowsListing, OptionsWithOtherFilesAreNotPlain) {
  for (const char* word : {"/O2", "-MDd", "/wd4819", "-Zc:preprocessor", "-FdCMakeFiles\\a.dir\\"})
    EXPECT_TRUE(is_plain_cl_word(word)) << word;
  for (const char* word : {"/Yupch.h", "/Fa", "/FAs", "/analyze", "/showIncludes", "@more.rsp", "b.cpp",
                           "/clr", "/external:env:MORE", "/sourceDependencies"})
    EXPECT_FALSE(is_plain_cl_word(word)) << word;
}

TEST(Directives, EverySpellingOfAnIncludeIsFound) {
  EXPECT_THAT(names_sought_by({"\xEF\xBB\xBF#include <a//b.h>\r\n  # /* x */ include \"c.h\" // <no.h>\r\n"
                               "#inc\\\r\nlude<d.h>\n/* y */ #include_next <e.h>\n// #include <no.h>\n"}),
              UnorderedElementsAre("a//b.h", "\"c.h", "d.h", "e.h"));
}

TEST(Directives, MacroIsFollowedToItsName) {
  EXPECT_THAT(
      names_sought_by({"#include ONE\n#include UNDEFINED", "#define ONE TWO\n#define TWO <intrin.h>"}),
      ElementsAre("intrin.h"));
  EXPECT_THAT(names_sought_by({"#define STR(x) #x\n#include STR(a.h)"}), ElementsAre("any"));
}

TEST(Directives, HasIncludeIsFollowedThroughWrappers) {
  EXPECT_THAT(names_sought_by({"#if defined(__has_include) && MAY(<a.h>)\n#elif __has_include (\"b.h\")\n",
                               "#define HAS(_X) __has_include(_X)\n#define HAS(_X) 0\n#define MAY HAS\n"}),
              UnorderedElementsAre("?a.h", "?\"b.h"));
  for (const char* text : {"#if __has_include(NAME)", "#define HAS(x) __has_include(<x.h>)",
                           "#define HAS(x) __has_include(#x)", "#if CALL(__has_include, <a.h>)"})
    EXPECT_THAT(names_sought_by({text}), ElementsAre("__has_include takes its name from a macro")) << text;
}

TEST(Directives, MarkersMayBeIndented) {
  EXPECT_THAT(
      files_entered("#line 1 \"a.cu\"\r\n  #line 1 \"C:\\\\b.h\"\r\n#line 10 \"c.h\"\r\nx #line 1 \"d\""),
      ElementsAre("a.cu", "C:\\b.h"));
}

TEST(Directives, DatesAndTimesAreRecognised) {
  for (const char* text : {"f(\"Dec  6 2026\")", "\"09:05:59\"[0]", "\"Sat Dec 26 12:00:00 2026\""})
    EXPECT_TRUE(holds_date_or_time(text)) << text;
  EXPECT_FALSE(holds_date_or_time("asm(\"mov        \"); f(\"  :  :  \", \"12:00\");"));
}

}  // namespace
}  // namespace cukit
