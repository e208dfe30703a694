#include "run/executor.hpp"

#include <atomic>
#include <thread>

#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::ElementsAre;

// The slots of one compile, alone on a machine with that many processors.
struct LoneCompile {
  explicit LoneCompile(unsigned processors) {
    sandbox.set_variable("MAKEFLAGS", std::nullopt);
    slots.emplace(ProcessorPool(processors, processors));
  }

  test::Sandbox sandbox;
  std::optional<CompileSlots> slots;
};

// A stage is data, so what each one does is kept here by its name.
std::map<std::string, std::function<int()>> actions;

class ActionHandler final : public StageHandler {
 public:
  StageResult run(const Stage& stage, const std::stop_token& /*stop*/) override {
    return {actions.at(stage.name)()};
  }
};

Stage stage_that(const std::string& name, const std::function<int()>& action, Paths inputs = {}) {
  actions[name] = action;
  return {.name = name, .inputs = std::move(inputs), .outputs = {name}};
}

// Not std::latch, which can miss its wake-up under MinGW's GCC 12.
void wait_until_count(const std::atomic<int>& count, int wanted) {
  while (count < wanted) std::this_thread::yield();
}

Strings names_after_running(const std::vector<Stage>& stages, unsigned slot_count) {
  LoneCompile compile(slot_count);
  CompileSlots& slots = *compile.slots;
  ActionHandler handler;
  Strings names;
  for (const StageRecord& record : execute(stages, handler, slots)) names.push_back(record.name);
  return names;
}

TEST(Executor, IndependentStagesOverlapAndTheirReaderWaits) {
  std::atomic<int> arrived = 0;
  std::atomic<int> done = 0;
  const auto meet = [&] {
    ++arrived;
    wait_until_count(arrived, 2);
    ++done;
    return 0;
  };
  const Stage reader = stage_that("c", [&] { return done == 2 ? 0 : 1; }, {"a", "b"});
  EXPECT_THAT(
      names_after_running(
          {stage_that("a", meet), stage_that("b", meet), reader, stage_that("d", [] { return 0; })}, 4),
      ElementsAre("a", "b", "c", "d"));
}

TEST(Executor, TheEarliestFailureWinsThoughALaterOneCameFirst) {
  std::atomic<int> later_failed = 0;
  const Stage slow = stage_that("slow", [&] {
    wait_until_count(later_failed, 1);
    return 1;
  });
  const Stage quick = stage_that("quick", [&] {
    ++later_failed;
    return 2;
  });
  EXPECT_THAT(names_after_running({slow, quick}, 2), ElementsAre("slow"));
}

TEST(Executor, NoProductIsWrittenAfterAnEarlierFailure) {
  bool wrote = false;
  Stage product = stage_that("product", [&] { return static_cast<int>(wrote = true); });
  product.products = {"b.o"};
  names_after_running({stage_that("fails", [] { return 1; }), product}, 2);
  EXPECT_FALSE(wrote);
}

TEST(Executor, WithOneSlotTheLongestChainGoesFirst) {
  std::string order;
  const auto noting = [&](char name) {
    return [&order, name] {
      order += name;
      return 0;
    };
  };
  names_after_running(
      {stage_that("a", noting('a')), stage_that("b", noting('b')), stage_that("c", noting('c'), {"b"})}, 1);
  EXPECT_EQ(order, "bac");
}

TEST(Executor, AnOrderOnlyInputIsWaitedFor) {
  std::string order;
  const auto noting = [&](char name) { return [&order, name] { return (order += name), 0; }; };
  Stage heavy = stage_that("b", noting('b'));
  heavy.weight = 9;
  heavy.order_only_inputs = {"a"};
  names_after_running({stage_that("a", noting('a')), heavy}, 1);
  EXPECT_EQ(order, "ab");
}

TEST(Executor, ALinkWaitsForStagesWhoseFilesItDoesNotName) {
  std::string order;
  const auto noting = [&](char name) { return [&order, name] { return (order += name), 0; }; };
  Stage link = stage_that("b", noting('b'));
  link.weight = 9;
  link.waits_for_all = true;
  names_after_running({stage_that("a", noting('a')), link}, 1);
  EXPECT_EQ(order, "ab");
}

TEST(Executor, AStageThatThrowsLeavesNoProduct) {
  const test::Sandbox sandbox;
  Stage stage = stage_that("a", []() -> int { throw Error("cut short"); });
  stage.products = {sandbox.write("a.o", "half")};
  EXPECT_STREQ(test::error_from([&] { names_after_running({stage}, 1); }).what(), "cut short");
  EXPECT_FALSE(is_file(stage.products.front()));
}

TEST(Executor, AStageIsReportedInOrderWhileLaterOnesRun) {
  std::atomic<int> second_ended = 0;
  std::atomic<int> reported = 0;
  const std::vector<Stage> stages = {stage_that("a", [&] { return wait_until_count(second_ended, 1), 0; }),
                                     stage_that("b", [&] { return ++second_ended, 0; }),
                                     stage_that("c", [&] { return wait_until_count(reported, 2), 0; })};
  LoneCompile compile(3);
  CompileSlots& slots = *compile.slots;
  ActionHandler handler;
  std::string order;
  execute(stages, handler, slots, [&](const StageRecord& record) {
    order += record.name;
    ++reported;
  });
  EXPECT_EQ(order, "abc");
}

TEST(CompileSlots, CompilesShareTheProcessorsButEachRunsOneStage) {
  LoneCompile first(2);
  CompileSlots second(first.slots->pool());
  ASSERT_TRUE(first.slots->try_occupy() && first.slots->try_occupy());
  EXPECT_TRUE(second.try_occupy());
  first.slots->vacate();
  first.slots->give_back_spare();
  EXPECT_FALSE(second.try_occupy());
  first.slots->vacate();
  first.slots->give_back_spare();
  EXPECT_TRUE(second.try_occupy());
}

TEST(CompileSlots, WithAQueueOnlyRunningToolsHoldProcessors) {
  LoneCompile compile(1);
  compile.slots->leave_to_queue();
  EXPECT_TRUE(compile.slots->try_occupy() && compile.slots->try_occupy());
  const ProcessorPool& pool = compile.slots->pool();
  EXPECT_TRUE(pool.try_take_spare());
  const Slot running = pool.wait_in_queue(ProcessorPool::Priority::Low, {});
  EXPECT_FALSE(pool.wait_in_queue(ProcessorPool::Priority::High, {}, std::chrono::milliseconds(1)));
  EXPECT_FALSE(pool.try_take_spare());
}

TEST(ProcessorPool, AQueuedToolDoesNotWaitForCompilesWithoutAQueue) {
  const LoneCompile compile(1);
  const Slot other = compile.slots->pool().take_anyway();
  EXPECT_TRUE(
      compile.slots->pool().wait_in_queue(ProcessorPool::Priority::Low, {}, std::chrono::milliseconds(1)));
}

TEST(ProcessorPool, AFolderThatCannotBeMadeHoldsUpNothing) {
  const LoneCompile compile(1);
  compile.sandbox.write("cukit-home/cache/slots", "");
  const ProcessorPool& pool = compile.slots->pool();
  EXPECT_TRUE(pool.take_anyway() && pool.try_take_spare());
  EXPECT_TRUE(pool.wait_in_queue(ProcessorPool::Priority::Low, {}));
}

TEST(CompileSlots, ThreadsTakeIdleSlotsButKeepNoStageWaiting) {
  LoneCompile compile(6);
  CompileSlots& slots = *compile.slots;
  ASSERT_TRUE(slots.try_occupy() && slots.try_occupy());
  EXPECT_EQ(slots.take_threads(3).count, 3);
  const CompileSlots::Threads first = slots.take_threads(8);
  EXPECT_EQ(first.count, 5);
  EXPECT_EQ(slots.take_threads(8).count, 3);
  for (int stage = 0; stage < 4; ++stage) EXPECT_TRUE(slots.try_occupy());
  EXPECT_EQ(slots.take_threads(8).count, 1);
}

TEST(JobserverAddress, TheLastOptionCountsAndVariablesDoNot) {
  EXPECT_EQ(jobserver_address("-j4 --jobserver-fds=3,4 --jobserver-auth=fifo:/p -- X=--jobserver-auth=9,9"),
            "fifo:/p");
  EXPECT_EQ(jobserver_address("k"), std::nullopt);
}

}  // namespace
}  // namespace cukit
