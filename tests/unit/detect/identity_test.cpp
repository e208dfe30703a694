#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "detect/macros.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

std::string title_from_macros(std::string_view text) {
  const std::optional<HostCompiler> host = identify_compiler(parse_macros(text));
  return host ? title_of(*host) : "none";
}

TEST(Macros, CompilersThatClaimToBeGccAreKnownForWhatTheyAre) {
  const std::string gnu = "#define __GNUC__ 4\n#define __GNUC_MINOR__ 2\n#define __GNUC_PATCHLEVEL__ 1\n";
  const std::string clang = gnu + "#define __clang_major__ 21\r\n";
  EXPECT_EQ(title_from_macros(gnu), "GCC 4.2.1");
  EXPECT_EQ(title_from_macros(clang), "Clang 21.0.0");
  EXPECT_EQ(title_from_macros(clang + "#define __INTEL_LLVM_COMPILER 20250302"), "Intel icpx 2025.3.2");
  EXPECT_EQ(title_from_macros(gnu + "#define __INTEL_COMPILER 1910\n#define __INTEL_COMPILER_UPDATE 2"),
            "Intel icpc 19.1.2");
  EXPECT_EQ(title_from_macros(gnu + "#define __INTEL_COMPILER 2021\n#define __INTEL_COMPILER_UPDATE 10"),
            "Intel icpc 2021.10");
  EXPECT_EQ(title_from_macros(gnu + "#define __NVCOMPILER 1"), "none");
}

TEST(NvccVersion, OldReleasesNumberTheirBuildsApart) {
  EXPECT_EQ(parse_nvcc_version("Cuda compilation tools, release 12.4, V12.4.131\r\n")->string(), "12.4.131");
  EXPECT_EQ(parse_nvcc_version("Cuda compilation tools, release 3.2, V0.2.1221")->string(), "3.2");
  EXPECT_FALSE(parse_nvcc_version("release notes"));
}

TEST(HostSpec, MsvcIsNamedByYearToolsetOrCompiler) {
  const HostCompiler host{HostFamily::Msvc, {19, 44, 35207}};
  for (const char* spec : {"msvc", "MSVC@2022", "cl@14.44", "msvc@19.44"})
    EXPECT_TRUE(parse_host_spec(spec)->matches(host)) << spec;
  for (const char* spec : {"gcc", "msvc@2019", "msvc@14.39"})
    EXPECT_FALSE(parse_host_spec(spec)->matches(host)) << spec;
}

TEST(Names, AnyVersionSurvivesBeingWrittenAndRead) {
  std::mt19937 random(1);
  const auto number = [&](unsigned below) { return static_cast<int>(1 + random() % below); };
  for (int round = 0; round < 500; ++round) {
    const Version version = {number(99), number(9), number(999)};
    const HostSpec spec{static_cast<HostFamily>(number(5) - 1), version};
    EXPECT_EQ(parse_host_spec(spec.string())->string(), spec.string());
    EXPECT_EQ(parse_nvcc_version(formatted("release {}, V{}", version.first(2), version)), version);
    EXPECT_EQ(parse_architecture(version.first(2).string()), version.part(0) * 10 + version.part(1));
    EXPECT_EQ(title_from_macros(formatted("#define __GNUC_MINOR__ {}\n#define __GNUC__ {}", version.part(1),
                                          version.part(0))),
              formatted("GCC {}.0", version.first(2)));
  }
}

TEST(Architectures, AreTakenAsPeopleWriteThem) {
  EXPECT_EQ(architectures_named({"8.6", " SM_90a", "12.0", "compute_80"}),
            (Strings{"sm_86", "sm_90a", "sm_120", "compute_80"}));
  for (const char* wrong : {"", "8", "sm_", "native", "-86", "86 -o x"}) {
    EXPECT_EQ(parse_architecture(wrong), std::nullopt) << wrong;
  }
}

}  // namespace
}  // namespace cukit
