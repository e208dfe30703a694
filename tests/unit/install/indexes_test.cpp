#include <nlohmann/json.hpp>
#include <random>

#include "base/text.hpp"
#include "install/conda/repodata.hpp"
#include "install/redist/manifest.hpp"
#include "install/wheels/index.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::HasSubstr;

nlohmann::json scanned(std::string_view text, std::size_t block_size) {
  nlohmann::json records = nlohmann::json::object();
  const ByteSource blocks = [&] {
    const std::string_view block = text.substr(0, block_size);
    text.remove_prefix(block.size());
    return block;
  };
  scan_repodata(blocks, "index", [&](std::string_view file, std::string_view record) {
    records[std::string(file)] = nlohmann::json::parse(record);
  });
  return records;
}

TEST(Repodata, TheScanFindsWhatAJsonParserDoesHoweverTheTextIsCut) {
  std::mt19937 random(11);
  const auto awkward_text = [&] {
    std::string text(random() % 12, ' ');
    for (char& letter : text) letter = R"(ab{}[]",:\)"[random() % 10];
    return text;
  };
  for (int round = 0; round < 300; ++round) {
    nlohmann::json records = nlohmann::json::object();
    for (auto count = random() % 6; count > 0; --count) {
      nlohmann::json& record = records[formatted("p{}-1-0.conda", count)];
      record = {{"license", awkward_text()}, {"depends", {awkward_text()}}, {"size", 1}};
      if (random() % 3 == 0) record["nested"] = {{"weak", awkward_text()}};
    }
    const nlohmann::json index = {{"info", {{"a", awkward_text()}}},
                                  {"packages.conda", records},
                                  {"removed", {awkward_text()}},
                                  {"version", 1}};
    ASSERT_EQ(scanned(index.dump(round % 2 == 0 ? -1 : 2), 1 + (random() % 200)), records);
  }
}

TEST(Repodata, AnIndexCutShortIsAnError) {
  EXPECT_THAT(test::error_from([] { scanned(R"({"packages": {"a-1-0.conda": {})", 7); }).what(),
              HasSubstr("cut short"));
}

TEST(Repodata, ARecordWithoutAHashIsLeftOut) {
  EXPECT_FALSE(parse_conda_record("noarch/a-1-0.conda", R"({"name": "a", "version": "1", "build": "0"})"));
}

TEST(Repodata, AVariantThatTracksAFeatureComesLast) {
  const std::string start = R"({"name": "a", "build": "0", "sha256": "", )";
  std::vector records = {*parse_conda_record("x", start + R"("version": "2", "track_features": "debug"})"),
                         *parse_conda_record("y", start + R"("version": "1", "track_features": ""})")};
  sort_best_first(records);
  EXPECT_EQ(records.front().package.version, "1");
}

TEST(WheelPage, HtmlIsReadAsMirrorsWriteIt) {
  const std::vector<Wheel> wheels = parse_wheel_page(
      "<abbr>x</abbr><A data-requires-python='>=3' "
      "HREF='../f/a-1.0%2Bx-py3-none-any.whl?a=1&amp;b=2#sha256=AB' "
      "data-yanked>a</A><a href=a-1.0.tar.gz>");
  ASSERT_EQ(wheels.size(), 1U);
  EXPECT_EQ(wheels[0].version, "1.0+x");
  EXPECT_EQ(wheels[0].sha256, "ab");
  EXPECT_THAT(wheels[0].link, HasSubstr("a=1&b=2"));
  EXPECT_TRUE(wheels[0].yanked);
}

TEST(WheelPage, InJsonAReasonMeansYanked) {
  const std::vector<Wheel> wheels = parse_wheel_page(
      R"({"files": [{"filename": "a-1-py3-none-any.whl", "url": "u", "hashes": {}, "size": 5, "yanked": "why"}]})");
  EXPECT_TRUE(wheels.at(0).yanked);
  EXPECT_EQ(wheels.at(0).size, 5U);
}

TEST(WheelPage, WrittenPagesReadBack) {
  std::mt19937 random(5);
  for (int round = 0; round < 100; ++round) {
    const Wheel wheel{.file = formatted("a_b-{}.{}-py3-none-any.whl", random(), random()),
                      .sha256 = formatted("{:x}", random()),
                      .size = random()};
    const std::string page = wheel_page_text({wheel, wheel});
    const Wheel read = parse_wheel_page(page).at(1);
    ASSERT_EQ(std::tie(read.file, read.sha256, read.size), std::tie(wheel.file, wheel.sha256, wheel.size));
    ASSERT_LE(parse_wheel_page(page.substr(0, random() % page.size())).size(), 2U);
  }
}

TEST(WheelPage, APlatformTakesOnlyItsOwnWheels) {
  const auto fits = [](const std::string& tag, const char* platform) {
    return wheel_fits({.file = "a-1-py3-none-" + tag + ".whl"}, install_platform(platform));
  };
  EXPECT_TRUE(fits("manylinux2014_aarch64.manylinux_2_17_aarch64", "linux-aarch64"));
  EXPECT_TRUE(fits("win_amd64", "windows-x86_64"));
  EXPECT_FALSE(fits("musllinux_1_2_x86_64", "linux-x86_64"));
  EXPECT_FALSE(fits("win_arm64", "windows-x86_64"));
}

TEST(WheelMetadata, RequirementsComeInOldAndNewSpelling) {
  const auto pins = wheel_requirements(
      "Requires-Dist: A_b (==1.*) ; extra == 'x'\r\nRequires-Dist: c<14,>=13\r\n\r\nRequires-Dist: d");
  EXPECT_EQ(pins, (std::map<std::string, std::string>{{"a-b", "==1.*"}, {"c", "<14,>=13"}}));
}

constexpr std::string_view kSmallManifest = R"({"release_date": "2026-01-01",
  "cccl": {"version": "13.3.1.0.6", "linux-sbsa": {"relative_path": "cccl/a.tar.xz", "sha256": "AA", "size": "5000000000"}},
  "driver_assistant": {"version": "1", "linux-all": {"relative_path": "source/b.tar.xz"}},
  "cudnn": {"version": "9", "license": "cudnn", "cuda_variant": ["12", "13"], "linux-sbsa": {
    "cuda12": {"relative_path": "cudnn/12.tar.xz"}, "cuda13": {"relative_path": "cudnn/13.tar.xz"}}}})";

TEST(RedistManifest, SizesAreTextAndFieldsGoMissing) {
  const auto archives = parse_redist_manifest(kSmallManifest, "m", "linux-sbsa", 13);
  EXPECT_EQ(archives.at("cccl"), (Package{"cccl", "13.3.1.0.6", "cccl/a.tar.xz", "aa", 5'000'000'000, ""}));
  EXPECT_FALSE(archives.contains("driver_assistant"));
}

TEST(RedistManifest, TheVariantFollowsTheToolkit) {
  EXPECT_EQ(parse_redist_manifest(kSmallManifest, "m", "linux-sbsa", 12).at("cudnn").path, "cudnn/12.tar.xz");
  EXPECT_FALSE(parse_redist_manifest(kSmallManifest, "m", "linux-sbsa", 11).contains("cudnn"));
}

TEST(RedistManifest, RandomDamageIsReadOrRefusedByName) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::string text(kSmallManifest);
    text.erase(random() % text.size(), random() % 20);
    try {
      ASSERT_LE(parse_redist_manifest(text, "the-manifest", "linux-sbsa", 13).size(), 3U);
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("the-manifest"));
    }
  }
}

}  // namespace
}  // namespace cukit
