#include <gmock/gmock.h>

#include "base/text.hpp"
#include "compat/choice.hpp"
#include "compat/predict.hpp"
#include "compat/support.hpp"
#include "doctor/driver_checks.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

using testing::HasSubstr;

Verdict predicted(const Version& cuda, std::string_view host, const SystemTraits& system = {},
                  const JudgeOptions& options = {}) {
  const Release release = *release_of(cuda);
  return predict_pair(release, imagined_host(*parse_host_spec(host), release), options, system);
}

Devices machine_with(const Version& driver_cuda, int architecture) {
  return {Driver{"1.0", driver_cuda}, {{"GPU", architecture}}};
}

TEST(Releases, NoLimitGoesDownFromOneReleaseToTheNext) {
  const std::vector<Release>& releases = known_releases();
  EXPECT_EQ(releases.front().cuda, (Version{3, 2}));
  for (const auto limit :
       {&Release::max_gcc, &Release::max_clang, &Release::max_msvc, &Release::ptx, &Release::linux_driver}) {
    Version highest;
    for (const Release& release : releases) {
      if ((release.*limit).empty()) continue;
      EXPECT_GE(release.*limit, highest) << release.cuda.string();
      highest = release.*limit;
    }
  }
}

TEST(Releases, BestReleaseRespectsDriverAndGpu) {
  EXPECT_EQ(best_release_for(machine_with({12, 7}, 86))->cuda, (Version{12, 6}));
  EXPECT_EQ(best_release_for(machine_with({99}, 61))->cuda, (Version{12, 9}));
  EXPECT_FALSE(best_release_for(machine_with({12, 4}, 120)));
}

TEST(Prediction, LimitCoversItsOwnUpdatesOnly) {
  EXPECT_EQ(predicted({12, 4}, "gcc@13.3").outcome, Outcome::Works);
  EXPECT_EQ(predicted({12, 4}, "gcc@14").outcome, Outcome::Fails);
  EXPECT_EQ(predicted({6, 5}, "gcc@4.8.5").outcome, Outcome::Works);
  EXPECT_EQ(predicted({6, 5}, "gcc@4.9").outcome, Outcome::Fails);
  EXPECT_EQ(predicted({5, 0}, "clang@3").outcome, Outcome::Unknown);
}

TEST(Prediction, ClassicIntelEndsWithCuda12AndIcpxIsNeverSupported) {
  EXPECT_TRUE(predicted({12, 9}, "icc@2021.10").supported);
  EXPECT_THAT(predicted({13, 0}, "icc@2021.10").fix, HasSubstr("CUDA 12.9 or earlier"));
  EXPECT_FALSE(predicted({12, 9}, "icx@2025").supported);
}

TEST(Prediction, UpdatedVisualStudio2022NeedsCuda12Point4) {
  EXPECT_EQ(predicted({12, 3}, "msvc@14.39").outcome, Outcome::Works);
  EXPECT_THAT(predicted({12, 3}, "msvc@2022").fix, HasSubstr("CUDA 12.4 or later"));
}

TEST(Prediction, PairsThatPassTheGateAndStillFail) {
  EXPECT_EQ(predicted({11, 5}, "gcc@11").cause, "libstdcxx-parameter-packs");
  EXPECT_EQ(predicted({11, 5}, "gcc@11.1").outcome, Outcome::Works);
  EXPECT_EQ(predicted({12, 9}, "gcc@14", {Version{2, 41}, "x86_64"}).outcome, Outcome::WorksWithFlags);
  EXPECT_EQ(predicted({13, 0}, "gcc@14", {Version{2, 41}, "x86_64"}).outcome, Outcome::Works);
  EXPECT_EQ(predicted({12, 4}, "gcc@13", {Version{2, 39}, "aarch64"}).outcome, Outcome::Fails);
}

TEST(Prediction, UsersStandardAndArchitecture) {
  EXPECT_EQ(predicted({11, 8}, "gcc@11", {}, {.standard = "c++20"}).fix, "use CUDA 12.0 or later");
  EXPECT_EQ(predicted({12, 4}, "gcc@11", {}, {.architectures = {"sm_120"}}).fix, "use CUDA 12.8 or later");
}

TEST(HeaderLimits, AreReadFromEachCheck) {
  const Release release = with_header_limits(
      {},
      "#if __GNUC__ > 17\n\n#error -- unsupported GNU version!\n#endif\r\n"
      "#if (__clang_major__ >= 24) || (__clang_major__ < 3)\r\n#error -- unsupported clang version!\n"
      "#if _MSC_VER < 1930 || _MSC_VER >= 1970\n#error -- unsupported Microsoft Visual Studio version!\n");
  EXPECT_EQ(formatted("{} {} {} {}", release.max_gcc, release.max_clang, release.min_msvc, release.max_msvc),
            "17 23 19.30 19.69");
}

TEST(HeaderLimits, HandEditedTestDoesNotMakeACompilerSupported) {
  const char* const header =
      "#if __GNUC__ > 99\n#error -- unsupported GNU version! gcc versions later than 13 are not\n";
  EXPECT_EQ(with_header_limits({}, header).max_gcc, Version{13});
}

TEST(Choice, BareMachineIsToldWhatSuitsItsDriver) {
  const Choice choice = choose_pair({.devices = machine_with({12, 4}, 86)});
  EXPECT_EQ(choice.problem, "no CUDA toolkit was found");
  EXPECT_EQ(choice.to_install, (Strings{"cuda@12.4", os::is_windows() ? "msvc@14.44" : "gcc@13"}));
}

TEST(Choice, ToolkitTooNewForTheGpuIsNotTaken) {
  const Choice choice =
      choose_pair({machine_with({13, 0}, 61), {{{.version = {13, 0, 88}}}}, {{{.version = {12, 2}}}}});
  EXPECT_THAT(choice.problem, HasSubstr("CUDA 13.0 cannot build for the GPU (sm_61)"));
  EXPECT_EQ(choice.to_install.front(), "cuda@12.9");
}

TEST(Doctor, NewerMinorVersionOnlyLosesItsPtx) {
  const Checks checks = check_toolkit_fit({.version = {12, 9, 86}}, machine_with({12, 8}, 86));
  EXPECT_EQ(checks.front().id, "ptx-too-new");
  EXPECT_EQ(checks.front().health, Health::Warning);
}

TEST(Doctor, MissingDriverIsCuredDifferentlyInWslAndInAContainer) {
  EXPECT_THAT(check_driver({.in_wsl = true}, {}).back().fix, HasSubstr("Windows driver"));
  EXPECT_THAT(check_driver({.has_nvidia_hardware = true, .in_container = true}, {}).back().fix,
              HasSubstr("--gpus all"));
}

}  // namespace
}  // namespace cukit
