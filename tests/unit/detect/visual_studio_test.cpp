#include "detect/windows/visual_studio.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "detect/windows/compiler.hpp"
#include "detect/windows/toolset_limits.hpp"
#include "support/sandbox.hpp"

namespace cukit::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kVswhereListing = R"([
  {"installationPath": "C:\\VS\\2022", "installationVersion": "17.14.36301.6",
   "productId": "Microsoft.VisualStudio.Product.BuildTools", "channelId": "VisualStudio.17.Release"},
  {"installationPath": "C:\\VS\\18", "installationVersion": "18.0.11010.61",
   "productId": "Microsoft.VisualStudio.Product.Community", "channelId": "VisualStudio.18.Preview"},
  {"installationPath": "C:\\SSMS", "installationVersion": "21.0.0", "productId": "Microsoft.VisualStudio.Product.Ssms"},
  {"installationVersion": "16.11.5"}])";

class VisualStudioTest : public ::testing::Test {
 protected:
  VisualStudioTest() {
    for (const char* variable : {"ProgramData", "ProgramFiles", "ProgramFiles(x86)"}) {
      sandbox.set_variable(variable, sandbox.root().string());
    }
  }

  Path add_toolset(const std::string& version, const std::string& folder = "Hostx64/x64") const {
    sandbox.write("VS/VC/Auxiliary/Build/vcvarsall.bat", "");
    return sandbox.write("VS/VC/Tools/MSVC/" + version + "/bin/" + folder + "/cl.exe", "").make_preferred();
  }

  void register_studio(const std::string& version, const std::string& product) const {
    fs::create_directories(studio);
    const nlohmann::json state = {{"installationPath", studio.string()},
                                  {"installationVersion", version},
                                  {"product", {{"id", "Microsoft.VisualStudio.Product." + product}}}};
    sandbox.write("Microsoft/VisualStudio/Packages/_Instances/1a2b/state.json",
                  "\xEF\xBB\xBF" + state.dump());
  }

  Sandbox sandbox;
  Path studio = sandbox.root() / "VS";
};

TEST(Vswhere, ListingGivesBuildToolsAndPreviewsButNoOtherProducts) {
  const std::vector<VisualStudio> studios = parse_studio_instances(kVswhereListing);
  ASSERT_EQ(studios.size(), 2U);
  EXPECT_EQ(studios[0].root, R"(C:\VS\2022)");
  EXPECT_TRUE(studios[0].is_build_tools && !studios[0].is_preview);
  EXPECT_TRUE(studios[1].is_preview && !studios[1].is_build_tools);
}

TEST(Vswhere, DamagedListingNeverThrowsOrInventsAnInstallation) {
  std::mt19937 random(17);
  for (int round = 0; round < 500; ++round) {
    std::string listing(kVswhereListing);
    listing.replace(random() % listing.size(), random() % 30, 1, "[]{}\",:1"[random() % 8]);
    EXPECT_LE(parse_studio_instances(listing).size(), 3U) << listing;
  }
}

TEST(CompilerBanner, VersionIsFoundInAnyLanguageAndCodePage) {
  EXPECT_EQ(
      version_in_banner("Microsoft (R) 32-bit C/C++ Optimizing Compiler Version 15.00.30729.01 for 80x86"),
      Version({15, 0, 30729}));
  EXPECT_EQ(
      version_in_banner("\xD3\xC3\xD3\xDA x64 \xB5\xC4 Microsoft (R) C/C++ \xD3\xC5 19.44.35207 \xB0\xE6"),
      Version({19, 44, 35207}));
  EXPECT_EQ(version_in_banner("Compilateur d'optimisation Microsoft (R) C/C++ version\xFF"
                              "19.29.30154 pour x64"),
            Version({19, 29, 30154}));
  EXPECT_EQ(version_in_banner("The system cannot find mspdb80.dll."), std::nullopt);
}

TEST_F(VisualStudioTest, DefaultToolsetComesFirstAndTheRestByNumber) {
  const Path old = add_toolset("14.9.1");
  const Path chosen = add_toolset("14.29.30133");
  const Path newest = add_toolset("14.44.35207");
  sandbox.write("VS/VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt", "14.29.30133\r\n");
  sandbox.write("VS/VC/Tools/MSVC/14.38.33130/include/left-by-an-update.h", "");
  EXPECT_THAT(compilers_of_studio(studio), ElementsAre(chosen, newest, old));
}

TEST_F(VisualStudioTest, ScriptAsksForTheCompilersOwnToolset) {
  const std::optional<EnvironmentScript> script = script_of_compiler(add_toolset("14.39.33519"));
  EXPECT_EQ(script->file, under(studio, "VC/Auxiliary/Build/vcvarsall.bat"));
  EXPECT_THAT(script->arguments, ElementsAre("x64", "-vcvars_ver=14.39.33519"));
}

TEST_F(VisualStudioTest, ExpressEditionCrossCompilesFromX86) {
  const Path compiler = add_toolset("14.16.27023", "Hostx86/x64");
  EXPECT_THAT(compilers_of_studio(studio), ElementsAre(compiler));
  EXPECT_EQ(script_of_compiler(compiler)->arguments.front(), "x86_x64");
}

TEST_F(VisualStudioTest, Express2008HasItsX64ScriptInBin) {
  sandbox.write("VS/VC/bin/vcvars32.bat", "");
  const Path script = sandbox.write("VS/VC/bin/vcvars64.bat", "");
  EXPECT_EQ(script_of_compiler(sandbox.write("VS/VC/bin/amd64/cl.exe", "").make_preferred())->file, script);
}

TEST_F(VisualStudioTest, StudioWithOnlyA32BitCompilerUsesVcvars32) {
  const Path compiler = sandbox.write("VS/VC/bin/cl.exe", "").make_preferred();
  const Path script = sandbox.write("VS/VC/bin/vcvars32.bat", "");
  EXPECT_THAT(compilers_of_studio(studio), ElementsAre(compiler));
  EXPECT_EQ(script_of_compiler(compiler)->file, script);
  EXPECT_TRUE(targets_32_bits(compiler));
}

TEST_F(VisualStudioTest, FloorOfTheStandardLibraryIsReadFromItsHeader) {
  const HostCompiler host{.family = HostFamily::Msvc, .path = add_toolset("14.29.30133")};
  EXPECT_EQ(least_cuda_for(host), std::nullopt);
  sandbox.write("VS/VC/Tools/MSVC/14.29.30133/include/yvals_core.h",
                "#error STL1002: Unexpected compiler version, expected CUDA 10.1 Update 2 or newer.\r\n");
  EXPECT_EQ(least_cuda_for(host), Version({10, 1}));
}

TEST_F(VisualStudioTest, AdviceAddsTheNewestToolsetWithinBothLimitsToTheStudioThatIsHere) {
  register_studio("17.14.36301.6", "BuildTools");
  EXPECT_THAT(toolset_advice({12, 2}, {19, 39}),
              AllOf(HasSubstr("modify --installPath " + studio.string()), HasSubstr("Workload.VCTools"),
                    HasSubstr("--add Microsoft.VisualStudio.Component.VC.14.39.17.9.x86.x64")));
}

TEST_F(VisualStudioTest, AdviceForAStudioTooOldToOfferTheToolsetIsTheBuildTools) {
  register_studio("15.9.28307.1", "Community");
  EXPECT_THAT(
      toolset_advice({13, 0}, {19, 49}),
      AllOf(HasSubstr("winget install Microsoft.VisualStudio.2022.BuildTools"), Not(HasSubstr("Component"))));
}

TEST_F(VisualStudioTest, ToolsetToInstallIsWithinBothLimitsAndFrom2022) {
  EXPECT_EQ(toolset_to_install({13, 3}, {19, 59}), "msvc@14.44");
  EXPECT_EQ(toolset_to_install({11, 6}, {19, 39}), "msvc@14.39");
  EXPECT_EQ(toolset_to_install({10, 2}, {19, 29}), "msvc@14.29");
  EXPECT_EQ(toolset_to_install({10, 1}, {19, 29}), std::nullopt);
  EXPECT_FALSE(toolset_suits({19, 41}, {12, 3}, {}));
  EXPECT_FALSE(toolset_suits({19, 52}, {13, 2}, {19, 59}));
}

TEST_F(VisualStudioTest, AdviceForAnAncientToolkitIsANewerOne) {
  EXPECT_THAT(toolset_advice({3, 2}, {15}), HasSubstr("cukit install cuda"));
}

}  // namespace
}  // namespace cukit::test
