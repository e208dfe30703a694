#include "setup/project/project.hpp"

#include <random>

#include "base/text.hpp"
#include "install/components.hpp"
#include "setup/project/lock.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(ProjectFile, IsFoundFromAFolderBelowAndReadAsWindowsSavesIt) {
  const test::Sandbox sandbox;
  sandbox.write("cukit.toml",
                "\xEF\xBB\xBF"
                "cuda = \"12.4\"\r\n\r\nhost = \"GCC@13\"\r\ncomponents = \"cuBLAS, cufft\"\r\n");
  const Project project = read_project(find_project_file(sandbox.root() / "src/kernels").value());
  EXPECT_EQ(project.cuda, (Version{12, 4}));
  EXPECT_EQ(project.host, "gcc@13");
  EXPECT_THAT(project.components, ElementsAre("cublas", "cufft"));
}

TEST(ProjectFile, NoValueCanPassForAnOptionOrAPath) {
  const test::Sandbox sandbox;
  for (const char* line :
       {"arch = ['-ccbin']", "host = 'gcc@../x'", "cuda = '/opt/cuda'", "engine = './nvcc'"}) {
    EXPECT_THAT(test::error_from([&] { read_project(sandbox.write("cukit.toml", line)); }).what(),
                HasSubstr("cukit.toml:1"));
  }
}

TEST(ProjectFile, ATableWithoutANameOrAnAccentedOrEndlessKeyIsAnErrorAndNoCrash) {
  const test::Sandbox sandbox;
  for (const std::string& text : {std::string("[\n"), std::string("hôte = 1"),
                                  replace_all(std::string(200'000, '.'), ".", "a.") + "a = 1"}) {
    EXPECT_THAT(test::error_from([&] { read_project(sandbox.write("cukit.toml", text)); }).what(),
                HasSubstr("cukit.toml:1"));
  }
}

TEST(ProjectFile, ACompilerThatCannotBeInstalledIsNotRequested) {
  EXPECT_EQ(project_requests({.host = "msvc@19"}, "linux-x86_64").size(), 1U);
  EXPECT_EQ(project_requests({.host = "gcc@13"}, "windows-x86_64").size(), 1U);
  EXPECT_EQ(project_requests({.host = "gcc@13"}, "linux-aarch64").back().spec.string(), "gcc@13");
}

TEST(LockFile, Format1StillOpens) {
  const std::vector<InstallPlan> plans =
      read_plans(read_toml_file(test::data_file("install/receipt-format-1.toml")));
  EXPECT_EQ(plans.at(0).id(), "cuda-12.4.1");
  EXPECT_EQ(plans.at(0).packages.at(0).size, 2'000'000U);
}

TEST(LockFile, RandomPlansReadBack) {
  std::mt19937 random(9);
  for (int round = 0; round < 100; ++round) {
    std::string licence(random() % 9, ' ');
    for (char& letter : licence) letter = static_cast<char>(1 + (random() % 127));
    const std::vector<InstallPlan> plans = {
        {static_cast<Tool>(random() % 4),
         {round, 1},
         static_cast<SourceKind>(random() % 3),
         "linux-aarch64",
         {"cublas"},
         {{"a_b", "1!2+c", "noarch/a.conda", std::string(64, 'e'), random(), licence}}}};
    ASSERT_EQ(read_plans(parse_toml(plans_text(plans), "cukit.lock")), plans) << licence;
  }
}

TEST(Components, AHeaderNamesItsComponentAndLibraries) {
  EXPECT_THAT(component_with_header("cublas_v2.h").value().libraries, testing::Contains("cublas"));
  EXPECT_EQ(component_with_header("nvtx3/nvToolsExt.h").value().name, "nvtx");
  EXPECT_FALSE(component_with_header("cuda_runtime.h"));
}

TEST(Components, NeedsAreFollowed) {
  EXPECT_THAT(with_needed_components({"cuSOLVER"}),
              ElementsAre("cublas", "cusolver", "cusparse", "nvjitlink"));
}

TEST(Components, Cuda11HasNoPackageOfNvjitlinkToMiss) {
  EXPECT_EQ(separate_components({"cusparse", "nvjitlink"}, {11, 8}).size(), 1U);
  EXPECT_EQ(separate_components({"cusparse", "nvjitlink"}, {12, 0}).size(), 2U);
}

}  // namespace
}  // namespace cukit
