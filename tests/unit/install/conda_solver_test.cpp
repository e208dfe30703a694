#include <map>
#include <random>

#include "base/text.hpp"
#include "install/conda/solver.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CondaSolving : public testing::Test {
 protected:
  using Choice = std::map<std::string, const CondaRecord*>;

  void add(const std::string& name, const std::string& version, const Strings& depends = {},
           const Strings& constrains = {}) {
    CondaRecord record{.package = {.name = name, .version = version}};
    for (const std::string& spec : depends) record.depends.push_back(MatchSpec::parse(spec));
    for (const std::string& spec : constrains) record.constrains.push_back(MatchSpec::parse(spec));
    index[name].push_back(record);
    sort_best_first(index[name]);
  }

  Choice choose(const Strings& roots) {
    std::vector<MatchSpec> specs;
    for (const std::string& root : roots) specs.push_back(MatchSpec::parse(root));
    Choice choice;
    for (const CondaRecord* record :
         solve_conda(specs, [&](const std::string& name) { return &index[name]; })) {
      choice[record->package.name] = record;
    }
    return choice;
  }

  Strings solve(const Strings& roots) {
    Strings chosen;
    for (const auto& [name, record] : choose(roots)) chosen.push_back(name + record->package.version);
    return chosen;
  }

  static bool holds(const Choice& choice) {
    for (const auto& [name, record] : choice) {
      const auto allows = [&](const MatchSpec& spec) {
        return !choice.contains(spec.name) || spec.accepts(choice.at(spec.name)->package.version, "");
      };
      const auto is_met = [&](const MatchSpec& spec) { return choice.contains(spec.name) && allows(spec); };
      if (!std::ranges::all_of(record->depends, is_met) || !std::ranges::all_of(record->constrains, allows))
        return false;
    }
    return true;
  }

  // Tries every combination of the names from `name` to 'e'.
  bool has_solution(const Choice& choice, char name) {
    if (name > 'e') return choice.contains("a") && holds(choice);
    return has_solution(choice, static_cast<char>(name + 1)) ||
           std::ranges::any_of(index[{name}], [&](const CondaRecord& record) {
             Choice with = choice;
             with[{name}] = &record;
             return has_solution(with, static_cast<char>(name + 1));
           });
  }

  std::map<std::string, std::vector<CondaRecord>> index;
};

TEST_F(CondaSolving, StepsBackWhenTheNewestConflictsFurtherDown) {
  add("a", "2", {"b", "c 2"});
  add("a", "1", {"b", "c 1"});
  add("b", "1", {"c 1"});
  add("c", "1");
  add("c", "2");
  EXPECT_THAT(solve({"a"}), ElementsAre("a1", "b1", "c1"));
}

TEST_F(CondaSolving, AConstraintLimitsAPackageWithoutInstallingIt) {
  add("a", "1", {}, {"gcc <13"});
  add("gcc", "12");
  add("gcc", "14");
  EXPECT_THAT(solve({"a"}), ElementsAre("a1"));
  EXPECT_THAT(solve({"gcc", "a"}), ElementsAre("a1", "gcc12"));
}

TEST_F(CondaSolving, TheErrorNamesWhatIsMissingAndWhoWantsIt) {
  add("a", "1", {"b >=2"});
  add("b", "1");
  EXPECT_THAT(test::error_from([&] { solve({"a"}); }).what(), HasSubstr("no b >=2 (for a)"));
}

TEST_F(CondaSolving, UnrelatedChoicesAreNotTriedInEveryCombination) {
  Strings roots;
  for (int number = 0; number < 30; ++number) {
    roots.push_back(formatted("free{}", number));
    add(roots.back(), "1");
    add(roots.back(), "2");
  }
  add("last", "1", {"absent"});
  add("last", "2", {"absent"});
  roots.emplace_back("last");
  EXPECT_STREQ(test::error_from([&] { solve(roots); }).what(), "the channel has no absent (for last)");
}

TEST_F(CondaSolving, AgreesWithBruteForceOnRandomChannels) {
  std::mt19937 random(3);
  const auto any_specs = [&](unsigned most) {
    Strings specs(random() % (most + 1));
    for (std::string& spec : specs) {
      spec = formatted(
          "{} {}{}", "abcde" [random() % 5], Strings { "==", ">=", "<", "!=" }[random() % 4],
          1 + (random() % 3));
    }
    return specs;
  };
  for (int round = 0; round < 150; ++round) {
    index.clear();
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      for (const char* version : {"1", "2", "3"}) add(name, version, any_specs(3), any_specs(1));
    }
    if (has_solution({}, 'a')) {
      ASSERT_TRUE(holds(choose({"a"}))) << "round " << round;
    } else {
      ASSERT_THROW(choose({"a"}), Error) << "round " << round;
    }
  }
}

}  // namespace
}  // namespace cukit
