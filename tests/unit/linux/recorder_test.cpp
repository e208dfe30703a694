#include "cache/dependencies/recorder.hpp"

#include "base/text.hpp"
#include "linux/fake_disk.hpp"
#include "support/sandbox.hpp"

// No tool runs here. Each test tells the recorder of the system calls that one would make.
namespace cukit {
namespace {

using test::FakeDisk;
using enum os::Access;

using Uses = std::vector<std::pair<os::Access, std::string>>;
using DiskChange = std::function<void(FakeDisk&)>;

class RecorderTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(sandbox.root() / "work");
    fs::current_path(sandbox.root() / "work");
  }
  void TearDown() override { fs::current_path(first_folder); }

  void add_files() {
    for (const char* name : {"late/value.h", "twin/value.h"}) disk->write(name, "#define VALUE 1111\n");
    disk->write("new/value.h", "#define VALUE 2222\n");
    disk->write("pragma.h", "#pragma GCC dependency \"late/value.h\"\n");
    disk->write("nvcc.profile", "INCLUDES += -I$(CHOICE)\n");
    disk->write("libs/libm.so.6", "a library");
    for (const char* name : {"bin/g++", "bin/gcc", "bin/clang", "bin/perl"}) add_program(*disk, name, "ELF");
    add_program(*disk, "bin/ptxas", "#!/bin/sh\n");
    for (const char* name : {"early", "first", "scratch"}) disk->make_folder(name);
    disk->link("current", "late");
    disk->link("links/value.h", "../late/value.h");
  }

  Context context(const os::EnvironmentChanges& changes = {}) const {
    os::EnvironmentChanges variables = changes;
    variables.insert({{"PATH", "first:bin"}, {"LD_LIBRARY_PATH", "first:libs"}, {"TZ", std::nullopt}});
    Context made({}, variables, false);
    made.disk = disk;
    return made;
  }

  Observation record(const Uses& uses, ToolKind tool, const DiskChange& meanwhile = {}) {
    const Context during = context();
    DependencyRecorder recorder(during, {.tool = tool, .scratch = "scratch", .outputs = {"a.o"}});
    for (const auto& [access, path] : uses) recorder.before(access, path);
    if (meanwhile) meanwhile(*disk);
    return recorder.finish();
  }

 public:
  static void add_program(FakeDisk& place, const Path& file, std::string_view text) {
    place.write(file, text);
    fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
  }

 protected:
  Path first_folder = fs::current_path();
  test::Sandbox sandbox;
  std::shared_ptr<FakeDisk> disk = std::make_shared<FakeDisk>();
};

DiskChange writing(const char* file, const char* text = "#define VALUE 2222\n") {
  return [=](FakeDisk& disk) { disk.write(file, text); };
}
DiskChange adding_program(const char* file) {
  return [=](FakeDisk& disk) { RecorderTest::add_program(disk, file, "FLE"); };
}
DiskChange linking(const char* name, const char* target) {
  return [=](FakeDisk& disk) { disk.link(name, target); };
}
DiskChange removing(const char* path) {
  return [=](FakeDisk& disk) { disk.remove(path); };
}
DiskChange touching(const char* file) {
  return [=](FakeDisk& disk) { disk.touch(file); };
}

struct ChangeRow {
  const char* name;
  Uses uses;
  DiskChange change;
  std::optional<std::string> miss;  // its reason; nothing if the result must still hold
  os::EnvironmentChanges variables;
  ToolKind tool = ToolKind::Preprocessor;
};

const Uses kHeaderSearch = {{Read, "early/value.h"}, {Read, "absent/folder/value.h"}, {Read, "late/value.h"}};
const Uses kProgramSearch = {{Execute, "first/g++"}, {Execute, "bin/g++"}};
const Uses kLibrarySearch = {{Load, "first/libm.so.6"}, {Load, "libs/libm.so.6"}};
const Uses kScriptTest = {{Execute, "bin/ptxas"}, {Stat, "late/value.h"}};
const Uses kTwinHeaders = {{Read, "late/value.h"}, {Read, "twin/value.h"}};

const std::vector<ChangeRow> kChanges = {
    {"AnEditThatKeepsSizeAndTime", kHeaderSearch, writing("late/value.h"), "late/value.h changed"},
    {"ARemovedHeader", kHeaderSearch, removing("late/value.h"), "late/value.h is gone"},
    {"AHeaderEarlierOnThePath", kHeaderSearch, writing("early/value.h"), "early/value.h appeared"},
    {"AHeaderInANewFolder", kHeaderSearch, writing("absent/folder/value.h"), "absent appeared"},
    {"ALinkToItselfBeforeTheHeader", kHeaderSearch, linking("early/value.h", "value.h"),
     "early/value.h is gone"},
    {"AHeaderThatWasOnlyTestedFor", {{Stat, "new/value.h"}}, removing("new/value.h"), "new/value.h is gone"},
    {"ALinkedFolder", {{Read, "current/value.h"}}, linking("current", "new"), "current/value.h changed"},
    {"ALinkedHeader",
     {{Read, "links/value.h"}},
     linking("links/value.h", "../new/value.h"),
     "links/value.h changed"},
    {"ALinkThatWasResolved", {{ReadLink, "current"}}, linking("current", "twin"), "current changed"},
    {"AFolderThatBecomesALink", {{Stat, "twin"}, {Stat, "late"}}, linking("twin", "late"), "twin changed"},
    {"ALinkAboveTwoFoldersThatJoinsThem",
     {{Stat, "twin/."}, {Stat, "late/."}},
     linking("twin", "late"),
     "late/. or twin/. changed"},
    {"TheTimeOfATwinHeader", kTwinHeaders, touching("twin/value.h"), "late/value.h or twin/value.h changed"},
    {"ANewNameInAListedFolder", {{List, "early"}}, writing("early/12"), "early changed"},
    {"AnUpgradedProgram", kProgramSearch, adding_program("bin/g++"), "bin/g++ changed"},
    {"AProgramEarlierOnPath", kProgramSearch, adding_program("first/g++"), "g++ on PATH changed"},
    {"ALibraryEarlierOnItsPath", kLibrarySearch, writing("first/libm.so.6"),
     "libm.so.6 on LD_LIBRARY_PATH changed"},
    {"ALibraryForThisProcessor", kLibrarySearch, writing("libs/glibc-hwcaps/x86-64-v2/libm.so.6"),
     "libm.so.6 on LD_LIBRARY_PATH changed"},
    {"ALibraryInAnOldLoadersFolder", kLibrarySearch, writing("libs/tls/x86_64/libm.so.6"),
     "libm.so.6 on LD_LIBRARY_PATH changed"},
    {"ALibraryAfterASemicolon",
     kLibrarySearch,
     writing("more/libm.so.6"),
     "libm.so.6 on LD_LIBRARY_PATH changed",
     {{"LD_LIBRARY_PATH", "first;more:libs"}}},
    {"ALibraryThatAnEmptyEntryFinds",
     kLibrarySearch,
     writing("libm.so.6"),
     "libm.so.6 on LD_LIBRARY_PATH changed",
     {{"LD_LIBRARY_PATH", "first:libs:"}}},
    {"AFolderNamedSpecs",
     {},
     writing("specs/file"),
     "specs on LIBRARY_PATH changed",
     {{"LIBRARY_PATH", "libs:"}}},
    {"TheSizeThatAScriptTested", kScriptTest, writing("late/value.h", ""), "late/value.h changed"},
    {"TheSizeThatClangAskedFor",
     {{Execute, "bin/clang"}, {Stat, "late/value.h"}},
     writing("late/value.h", ""),
     "late/value.h changed"},
    {"TheTimeThatPtxasAskedFor",
     {{Stat, "late/value.h"}},
     touching("late/value.h"),
     "late/value.h changed",
     {},
     ToolKind::Ptxas},
    {"AnyVariableOfAScript",
     kScriptTest,
     {},
     "a script takes part, and the environment changed",
     {{"CHOICE", "new"}}},
    {"AVariableOfNvccsProfile", {{Read, "nvcc.profile"}}, {}, "variable CHOICE changed", {{"CHOICE", "new"}}},

    {"ATouchedHeader", kHeaderSearch, touching("late/value.h")},
    {"AnUnrelatedFile", kHeaderSearch, writing("early/.value.h.swp")},
    {"AnUnrelatedVariable", kProgramSearch, {}, std::nullopt, {{"CHOICE", "new"}}},
    {"AnotherPathWithTheSameProgram", kProgramSearch, {}, std::nullopt, {{"PATH", "early:bin"}}},
    {"AnOutput", {{Stat, "a.o"}, {Write, "a.o"}}, writing("a.o")},
};

enum class FileAge { New, Settled, OnAnUnreliableDisk };

class AfterAChange : public RecorderTest,
                     public testing::WithParamInterface<std::tuple<std::size_t, FileAge>> {};

TEST_P(AfterAChange, TheResultHoldsOrMissesAsItsRowSays) {
  const auto [index, age] = GetParam();
  const ChangeRow& row = kChanges.at(index);
  disk->is_reliable = age != FileAge::OnAnUnreliableDisk;
  add_files();
  if (age != FileAge::New) disk->pass(std::chrono::minutes(1));
  Dependencies stored =
      Dependencies::decode(std::get<Dependencies>(record(row.uses, row.tool)).encode()).value();
  ASSERT_EQ(stored.check(context()).change, std::nullopt);
  if (row.change) row.change(*disk);
  // A stamp that has aged since the change must not hide it.
  disk->pass(std::chrono::minutes(1));
  EXPECT_EQ(stored.check(context(row.variables)).change, row.miss);
}

std::string name_of_row(const testing::TestParamInfo<AfterAChange::ParamType>& info) {
  constexpr std::array kAges = {"New", "Settled", "OnAnUnreliableDisk"};
  const auto [index, age] = info.param;
  return formatted("{}_{}", kChanges.at(index).name, kAges.at(static_cast<std::size_t>(age)));
}

INSTANTIATE_TEST_SUITE_P(Recorder, AfterAChange,
                         testing::Combine(testing::Range(std::size_t{0}, kChanges.size()),
                                          testing::Values(FileAge::New, FileAge::Settled,
                                                          FileAge::OnAnUnreliableDisk)),
                         name_of_row);

struct RefusalRow {
  Uses uses;
  DiskChange meanwhile;
  const char* reason;
};

TEST_F(RecorderTest, WhatCannotBeCheckedLaterIsNotStored) {
  const std::vector<RefusalRow> rows = {
      {kHeaderSearch, writing("late/value.h"), "late/value.h changed during the compile"},
      {kHeaderSearch, writing("early/value.h"), "early/value.h appeared during the compile"},
      {{{Read, "current/value.h"}}, linking("current", "new"), "current/value.h changed during the compile"},
      {{{Read, "/etc/localtime"}}, {}, "the source uses the date or the time"},
      {{{Read, "pragma.h"}}, {}, "pragma.h compares the times of files"},
      {{{Read, "/dev/zero"}}, {}, "/dev/zero is a device or a pipe"},
      {{{Write, "side"}}, writing("side"), "a tool wrote side"},
      {{{Execute, "bin/perl"}}, {}, "perl takes part, and may depend on anything"},
      {{{Execute, "bin/g++"}, {Execute, "bin/gcc"}}, {}, "bin/g++ is a wrapper, which may add any option"},
      {{{Unknown, ""}}, {}, "cukit cannot watch which files the tools use"},
  };
  for (const RefusalRow& row : rows) {
    for (const int age : {0, 60}) {
      for (const Path& entry : entries_of(".")) disk->remove(entry.filename());
      add_files();
      disk->pass(std::chrono::seconds(age));
      const Observation observed = record(row.uses, ToolKind::Preprocessor, row.meanwhile);
      ASSERT_TRUE(std::holds_alternative<Uncacheable>(observed)) << row.reason;
      EXPECT_THAT(std::get<Uncacheable>(observed).reason, testing::EndsWith(row.reason));
    }
  }
}

TEST_F(RecorderTest, AWriteThroughAMemoryMapIsAMiss) {
  add_files();
  disk->map_for_writing("late/value.h");
  disk->pass(std::chrono::minutes(1));
  auto stored = std::get<Dependencies>(record(kHeaderSearch, ToolKind::Preprocessor));
  ASSERT_EQ(stored.check(context()).change, std::nullopt);
  disk->write("late/value.h", "#define VALUE 2222\n");
  EXPECT_EQ(stored.check(context()).change, "late/value.h changed");
}

TEST_F(RecorderTest, AFileIsTrustedByItsStampOnlyOnceThatHasSettled) {
  add_files();
  auto stored = std::get<Dependencies>(record(kHeaderSearch, ToolKind::Preprocessor));
  EXPECT_FALSE(stored.check(context()).renewed);
  disk->pass(std::chrono::seconds(3));
  EXPECT_TRUE(stored.check(context()).renewed);
  EXPECT_FALSE(stored.check(context()).renewed);
}

TEST_F(RecorderTest, AfterThousandsOfFailedLookupsAListingAnswersAndIsWatched) {
  add_files();
  disk->pass(std::chrono::minutes(1));
  const Context during = context();
  DependencyRecorder recorder(during, {.scratch = "scratch"});
  EXPECT_FALSE(recorder.finds_missing("late/other.h"));
  for (int number = 0; number < 5000; ++number) recorder.before(Read, formatted("late/{}.h", number));
  EXPECT_FALSE(recorder.finds_missing("late/value.h") || recorder.finds_missing("late/VALUE.H"));
  EXPECT_TRUE(recorder.finds_missing("late/other.h") && recorder.finds_missing("late/part/other.h"));
  auto stored = std::get<Dependencies>(recorder.finish());
  disk->write("late/part/other.h", "");
  EXPECT_EQ(stored.check(during).change, "late/part appeared");
  disk->write("late/other.h", "");
  EXPECT_EQ(stored.check(during).change, "late/other.h appeared");
}

}  // namespace
}  // namespace cukit
