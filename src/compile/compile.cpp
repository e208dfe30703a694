#include "compile/compile.hpp"

#include "base/files.hpp"
#include "base/notes.hpp"
#include "base/text.hpp"
#include "cache/stats.hpp"
#include "compile/clang/engine.hpp"
#include "compile/clang/host_assembly.hpp"
#include "compile/command_cache.hpp"
#include "compile/dependency_file.hpp"
#include "compile/host/engine.hpp"
#include "compile/msvc/cl_stages.hpp"
#include "compile/nvcc/early_device_compile.hpp"
#include "compile/nvcc/early_host_compile.hpp"
#include "compile/nvcc/launch_stubs.hpp"
#include "compile/portable.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"
#include "run/executor.hpp"
#include "run/scratch.hpp"
#include "run/stage_runner.hpp"

namespace cukit {
namespace {

// The share of the tools' time that the cache must save for a compile to count as a partial hit.
constexpr double kPartialHitShare = 0.2;

Seconds time_of_day() { return std::chrono::system_clock::now().time_since_epoch(); }

StageResult perform(const action::RunTool& /*action*/, const StageJob& job) { return job.run(job.stage); }

// Does each stage's action. It reads each product as soon as its stage ends, since another build may write
// over it before this one is done.
class StagePerformer final : public StageHandler {
 public:
  StagePerformer(Runner& runner, bool may_use_nvcc, bool reads_products)
      : runner_(runner), may_use_nvcc_(may_use_nvcc), reads_products_(reads_products) {}

  StageResult run(const Stage& stage, const std::stop_token& stop) override {
    const auto work = [&] {
      return std::visit([&](const auto& action) { return perform(action, StageJob{stage, runner_, stop}); },
                        stage.action);
    };
    StageResult result = may_use_nvcc_ ? work() : without_nvcc(work);
    for (const Path& product : reads_products_ ? stage.products : Paths()) {
      std::optional<std::string> content = try_read_file(product);
      const std::scoped_lock lock(mutex_);
      products_[product] = std::move(content);
    }
    return result;
  }

  Products take_products() { return std::move(products_); }

 private:
  Runner& runner_;
  bool may_use_nvcc_;
  bool reads_products_;
  std::mutex mutex_;
  Products products_;
};

// Runs some of cukit's own machinery, and says why it failed, if it did. What nvcc cannot mend is thrown on.
std::optional<std::string> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const FinalError&) {
    throw;
  } catch (const std::exception& problem) {
    os::throw_if_interrupted();
    const auto* const error = dynamic_cast<const Error*>(&problem);
    if (error != nullptr && error->code() != ExitCode::Failed) throw;
    return problem.what();
  }
}

void hand_over(LogRecord& record, std::string reason) {
  record.outcome = CompileOutcome::Passthrough;
  record.why = std::move(reason);
}

// The Clang engine's command cannot go to nvcc, so its failures stand.
bool can_hand_over(const CompileEngine& engine) { return engine.name() != "clang"; }

void try_or_hand_over(const CompileEngine& engine, LogRecord& record, const std::function<void()>& work) {
  if (!can_hand_over(engine)) return work();
  if (std::optional<std::string> failure = failure_of(work)) hand_over(record, *std::move(failure));
}

class Compilation {
 public:
  Compilation(const os::Command& nvcc, CompileEngine& engine, const CompileOptions& options,
              CompileReport& report)
      : nvcc_(nvcc),
        engine_(engine),
        print_(options.print),
        invocation_(engine.invocation_of(nvcc.arguments)),
        context_(portable_roots(options.base_folder(invocation_.cuda_sources()), invocation_,
                                options.toolkit_nvcc.value_or(nvcc.program)),
                 nvcc.environment, options.to_terminal),
        report_(report) {
    if (mode_ != CacheMode::Off) cache_.emplace();
  }

  void run() {
    record_ = {.started = time_of_day(),
               .folder = fs::current_path(),
               .sources = invocation_.cuda_sources(),
               .engine = engine_.name()};
    const std::optional<std::string> cache_note = cache_ ? prepare_cache_folder() : std::nullopt;
    try_or_hand_over(engine_, record_, [&] {
      std::optional<CommandCache> whole;
      if (cache_) whole.emplace(*cache_, context_, nvcc_, invocation_, engine_);
      if (!whole || !restore(*whole)) run_stages(whole);
    });
    record_.duration = time_of_day() - record_.started;
    if (cache_note && !record_.stages.empty() && is_new_note(*cache_note))
      report_.notes.push_back(*cache_note);
    if (cache_) failure_of([&] { account(); });
  }

 private:
  void print(const Printed& printed) {
    if (printed.empty()) return;
    report_.printed.push_back(printed);
    if (print_) print_(printed);
  }

  bool restore(CommandCache& whole) {
    const std::optional<CacheHit>& hit = whole.find();
    std::optional<std::vector<Printed>> printed =
        hit && mode_ == CacheMode::On ? whole.restore() : std::nullopt;
    if (!printed) return false;
    for (const Printed& part : *printed) print(part);
    record_.outcome = hit->is_remote ? CompileOutcome::RemoteHit : CompileOutcome::Hit;
    record_.saved = hit->entry.cost;
    return true;
  }

  void note_failed_server(const std::optional<std::string>& trouble) {
    if (trouble) report_.notes.push_back(*trouble + "; compiling without it");
  }

  void run_stages(std::optional<CommandCache>& whole) {
    if (std::optional<Passthrough> declined = engine_.objection(invocation_))
      return hand_over(record_, declined->reason);
    if (can_hand_over(engine_) && os::is_short_of_processes())
      return hand_over(record_, "few processes are allowed");
    const Scratch scratch;
    StageRunner runner(mode_, cache_ ? &*cache_ : nullptr, context_, scratch.path().generic_string());
    if (invocation_.depends_on_gpu()) runner.depend_on(Uncacheable{"-arch=native depends on the GPU"});
    const OrPassthrough<Plan> planned = engine_.plan(invocation_, runner);
    if (const auto* const declined = std::get_if<Passthrough>(&planned))
      return hand_over(record_, declined->reason);
    const Plan& plan = std::get<Plan>(planned);
    record_.why = whole ? whole->explain_miss() : "the cache is off";

    const Seconds planned_after = time_of_day() - record_.started;
    StagePerformer performer(runner, can_hand_over(engine_), whole && whole->is_storable());
    print(plan.preface);
    record_.stages = execute(plan.stages, performer, runner.slots(), [&](const StageRecord& stage) {
      if (!scratch.is_intact()) throw NeedsNvcc("the temporary folder was removed");
      print(stage.outcome.printed);
    });
    note_failed_server(runner.dispatcher().take_note());
    Seconds cost = planned_after;
    for (StageRecord& stage : record_.stages) {
      report_.exit_code = stage.outcome.exit_code;
      record_.saved += stage.outcome.saved;
      cost += stage.outcome.saved + (stage.ended - stage.started);
      stage.started += planned_after;
      stage.ended += planned_after;
    }
    record_.outcome =
        record_.saved >= cost * kPartialHitShare ? CompileOutcome::PartialHit : CompileOutcome::Miss;
    if (report_.exit_code != 0) {
      record_.outcome = CompileOutcome::Failed;
    } else {
      const auto failure =
          failure_of([&] { record_.not_stored = store(whole, performer.take_products(), runner, cost); });
      if (failure) record_.not_stored = *failure;
    }
  }

  // Returns why not, if it was not stored.
  std::string store(std::optional<CommandCache>& whole, Products products, StageRunner& runner,
                    Seconds cost) {
    Observation observed = runner.finish();
    os::throw_if_interrupted();
    if (const auto* const uncacheable = std::get_if<Uncacheable>(&observed)) return uncacheable->reason;
    const bool verifies = mode_ == CacheMode::Verify && !runner.differs_by_process();
    return whole->store(
        std::get<Dependencies>(std::move(observed)), std::move(products),
        {.printed = report_.printed, .scratch_name = runner.scratch().filename().string(), .cost = cost},
        verifies);
  }

  void account() {
    save_file_digests();
    record_compile(record_, cache_->local().bytes_added());
    if (const RemoteCache* const remote = cache_->remote()) {
      note_failed_server(remote->take_note());
      remote->start_uploader();
    }
  }

  const os::Command& nvcc_;
  CompileEngine& engine_;
  std::function<void(const Printed&)> print_;
  Invocation invocation_;
  Context context_;
  CacheMode mode_ = cache_mode();
  std::optional<CompileCache> cache_;
  CompileReport& report_;
  LogRecord& record_ = report_.record;
};

}  // namespace

os::Completed CompileReport::completed() const {
  os::Completed run{.exit_code = exit_code};
  for (const Printed& part : printed) {
    run.out += part.out;
    run.err += part.err;
  }
  return run;
}

CompileReport compile(const os::Command& nvcc, CompileEngine& engine, const CompileOptions& options) {
  CompileReport report;
  try_or_hand_over(engine, report.record, [&] { Compilation(nvcc, engine, options, report).run(); });
  return report;
}

}  // namespace cukit
