#include "run/stage_runner.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "cache/generated_text.hpp"
#include "cache/output_files.hpp"

namespace cukit {
namespace {

bool is_stored(const Stage& stage) {
  return stage.caching != Caching::Unwatched && stage.caching != Caching::Watched;
}
Sharing sharing_of(const Stage& stage) {
  return stage.caching == Caching::Shared ? Sharing::Shared : Sharing::Local;
}

// Some conditions bind a stage's entry but not its whole command. They carry this subject, by which they are
// dropped again when the entry is reused.
constexpr std::string_view kOwnSubject = "stage";

std::vector<Condition::Kind> own_condition_kinds(const Stage& stage, bool has_printed) {
  using enum Condition::Kind;
  if (!is_stored(stage)) return {};
  std::vector<Condition::Kind> kinds;
  if (has_printed) kinds.push_back(Messages);
  if (has_printed && stage.filter != InputFilter::Everything) kinds.push_back(ExactInput);
  if (stage.caching != Caching::Shared) kinds.push_back(Roots);
  if (stage.prints_context) append(kinds, {Environment, WorkingFolder});
  return kinds;
}

// Throws if a tool that reported success left an output cut short. Host compilers are not checked: they
// report their own failed writes, and their outputs are large.
void require_whole_outputs(const Stage& stage, bool lost_write) {
  const std::string tool = stage.command.program.filename().string();
  for (const Path& output : stage.tool == ToolKind::Preprocessor ? Paths() : stage.outputs) {
    const std::optional<std::string> content = is_file(output) ? try_read_file(output) : std::nullopt;
    if (!content || is_whole_output(output, *content)) continue;
    if (!lost_write) throw NeedsNvcc(tool + " left an output unfinished");
    throw FinalError(formatted("{} could not write all of {}", tool, output), "free some space on that disk");
  }
  if (lost_write) throw NeedsNvcc(tool + " could not write all of its output");
}

// A tool that the system refused a process or a file may well run beside fewer of them, under nvcc alone.
bool lacked_resources(const os::Completed& run) {
  return std::ranges::any_of(std::array{EAGAIN, EMFILE, ENFILE, EINTR, ENOSYS}, [&](int reason) {
    return contains(run.err, std::generic_category().message(reason));
  });
}

// An output that the tool did not write comes back empty. A file that it did write is never empty.
Strings read_outputs(const Stage& stage) {
  Strings contents;
  for (const Path& output : stage.outputs)
    contents.push_back(is_file(output) ? read_file(output) : std::string());
  return contents;
}

// Makes the output a link to the stored file with this hash. The tools that read such a file have no checksum
// of their own, so a damaged one is refused here.
bool link_to_stored(const Path& output, const std::string& hash) {
  const Path stored = LocalStorage::file_for(digest_of(hash), output.extension().string());
  const std::optional<std::string> bytes = try_read_file(stored);
  if (!bytes || hash_of(*bytes) != hash) return false;
  os::touch(stored);
  std::error_code problem;
  fs::remove(output, problem);
  fs::create_symlink(stored, output, problem);
  return !problem;
}

// Returns the hash, which stands for the content in the stage's entry.
std::string store_in_place(const Path& output, std::string_view content, LocalStorage& storage) {
  std::string hash = hash_of(content);
  storage.save(digest_of(hash), content, output.extension().string());
  link_to_stored(output, hash);
  return hash;
}

bool restore_outputs(const Stage& stage, const StageCodec& codec, const CacheEntry& entry) {
  return codec.restore(entry) && (stage.caching != Caching::InPlace ||
                                  link_to_stored(stage.outputs.front(), entry.file_contents.front()));
}

}  // namespace

StageRunner::StageRunner(CacheMode mode, CompileCache* cache, const Context& context, Path scratch)
    : mode_(mode),
      cache_(cache),
      context_(context),
      scratch_(std::move(scratch)),
      local_(mode == CacheMode::Verify ? WarmMode::Off : warm_mode()) {
  // The first call forks, so it must come before any stage's thread.
  if (cache_ != nullptr) os::can_monitor_programs();
  if (cache_ == nullptr) dependencies_ = Uncacheable{"the cache is off"};
}

StageRunner::Launch StageRunner::prepare(const Stage& stage, const StageCodec& codec) {
  if (cache_ == nullptr) return {};
  if (stage.caching == Caching::Unwatched) {
    depend_on(Uncacheable{"links always run"});
    return {};
  }
  auto recorder = std::make_unique<DependencyRecorder>(
      context_, RecorderScope{stage.tool, scratch_, stage.inputs, stage.outputs, stage.keyed_elsewhere,
                              codec.own_search_folders()});
  const Path program = program_file(stage.command, recorder.get());
  const ProgramKind kind = program_kind(program);
  if (stage.tool != ToolKind::Preprocessor || kind == ProgramKind::Known || kind == ProgramKind::Launcher)
    return {program, std::move(recorder)};
  depend_on(Uncacheable{formatted("{} is a wrapper, which may add any option", program.filename())});
  return {};
}

StageResult StageRunner::start_tool(const Stage& stage, DependencyRecorder* monitor,
                                    const std::stop_token& stop) {
  os::Command command = stage.command;
  command.arguments = stage.unkeyed_arguments;
  append(command.arguments, stage.command.arguments);
  command.environment["TMPDIR"] = scratch_.string();
  if (monitor != nullptr && stage.declared_uses) {
    for (const auto& [access, path] : *stage.declared_uses) monitor->before(access, path);
    monitor = nullptr;
  }
  // A hit in ccache would hide which files the compiler behind it reads.
  if (monitor != nullptr) command.environment["CCACHE_DISABLE"] = "1";
  bool is_warm = false;
  Placement placement;
  const auto asked = std::chrono::steady_clock::now();
  const auto run_here = [&](const os::CaptureOptions& options) {
    ToolRun tool{stage,   &context_,   scratch_, StageCodec(stage, context_, scratch_).own_search_folders(),
                 monitor, options.stop};
    tool.stage.command = command;
    LocalResult local = local_.run(std::move(tool));
    placement.waited = local.started - asked;
    is_warm = local.is_resumed;
    return std::move(local.result);
  };
  os::Completed result =
      dispatcher_.run({stage, command, {.stop = stop, .monitor = monitor}, run_here}, placement);
  if (result.ending == os::Ending::Signalled) {
    throw NeedsNvcc(formatted("{} died of signal {}", command.program.filename(), result.exit_code - 128));
  }
  if (result.read_input) throw NeedsNvcc("a tool reads the standard input");
  if (result.ending == os::Ending::Lost || (result.exit_code != 0 && lacked_resources(result)))
    throw NeedsNvcc("the system refused a tool what it needed");
  if (result.succeeded() && stage.caching != Caching::Unwatched)
    require_whole_outputs(stage, result.lost_write);
  return {.exit_code = result.succeeded() ? 0 : std::max(result.exit_code, 1),
          .printed = {std::move(result.out), std::move(result.err)},
          .work = is_warm && !placement.is_remote ? Work::RanWarm : Work::Ran,
          .why = cache_ == nullptr ? "the cache is off" : "always runs",
          .peak_memory = result.peak_memory,
          .placement = std::move(placement)};
}

bool StageRunner::note_module_id(const Stage& stage) {
  const std::optional<std::string> id =
      stage.module_id.empty() ? std::nullopt : try_read_file(stage.module_id);
  if (!id || !is_per_process_id(*id)) return false;
  differs_by_process_ = true;
  return true;
}

StageResult StageRunner::run(const Stage& stage, const std::stop_token& stop) {
  StageResult result = reuse_or_run(stage, stop);
  if (result.exit_code != 0 && !stage.doubt.empty()) throw NeedsNvcc(stage.doubt);
  // cicc's result is reused after lines have moved, but the launch stubs that it wrote keep the old numbers.
  if (is_reused(result) && stage.filter == InputFilter::PreprocessedCode && !stage.records_lines)
    reused_stubs_ = true;
  if (reused_stubs_ && stage.filter == InputFilter::HostCode && contains(result.printed.err, ".stub.c"))
    throw NeedsNvcc("a warning about a launch stub");
  return result;
}

StageResult StageRunner::reuse_or_run(const Stage& stage, const std::stop_token& stop) {
  const StageCodec codec(stage, context_, scratch_);
  if (codec.names_a_root_both_ways()) throw NeedsNvcc("the code holds its temporary folder's path");
  Launch launch = prepare(stage, codec);
  if (!launch.recorder) return start_tool(stage, nullptr, stop);

  const std::optional<Digest> key =
      is_stored(stage) ? std::optional(codec.key(launch.program)) : std::nullopt;
  Context context = context_;
  context.exact_input = [&] { return codec.exact_input(); };
  Lookup lookup = key ? cache_->find(*key, context, sharing_of(stage)) : Lookup();
  if (lookup.hit && mode_ == CacheMode::On && restore_outputs(stage, codec, lookup.hit->entry)) {
    note_module_id(stage);
    std::erase_if(lookup.hit->dependencies.conditions,
                  [](const Condition& condition) { return condition.subject == kOwnSubject; });
    depend_on(lookup.hit->dependencies);
    return {.printed = codec.printed_by(lookup.hit->entry),
            .work = lookup.hit->is_remote ? Work::ReusedRemote : Work::Reused,
            .why = "same input",
            .saved = lookup.hit->entry.cost};
  }

  const auto started = std::chrono::steady_clock::now();
  StageResult result = start_tool(stage, launch.recorder.get(), stop);
  if (key) result.why = lookup.change.empty() ? kNewInput : lookup.change;
  const bool verifies = lookup.hit && mode_ == CacheMode::Verify;
  if (lookup.hit) result.why = verifies ? "verifying the cache" : "the stored result is gone or damaged";
  if (result.exit_code != 0) return result;

  // A later stage may write over these files, so they are read now.
  const bool is_inspected = key || (!context_.paths().empty() && stage.tool != ToolKind::Preprocessor);
  Strings contents = is_inspected ? read_outputs(stage) : Strings();
  const bool is_in_place = stage.caching == Caching::InPlace;
  if (is_in_place)
    contents.front() = store_in_place(stage.outputs.front(), contents.front(), cache_->local());
  CacheEntry entry = codec.entry_for(std::move(contents), result.printed);
  entry.cost = std::chrono::steady_clock::now() - started - result.placement.waited;
  if (!note_module_id(stage) && verifies && !is_in_place)
    verify_same(lookup.hit->entry, entry, stage.outputs);
  std::vector<Condition> own_conditions;
  for (const Condition::Kind kind : own_condition_kinds(stage, !result.printed.empty()))
    own_conditions.push_back(context.condition(kind, std::string(kOwnSubject)));

  const std::scoped_lock lock(mutex_);
  background_.push_back(std::async(
      std::launch::async, [this, stage, recorder = std::move(launch.recorder), key, entry = std::move(entry),
                           own_conditions] { record(stage, *recorder, key, entry, own_conditions); }));
  return result;
}

void StageRunner::record(const Stage& stage, DependencyRecorder& recorder, const std::optional<Digest>& key,
                         const CacheEntry& entry, const std::vector<Condition>& own_conditions) {
  Observation observed = recorder.finish();
  auto* const dependencies = std::get_if<Dependencies>(&observed);
  if (dependencies != nullptr)
    append(dependencies->conditions, StageCodec(stage, context_, scratch_).conditions_of(entry));
  depend_on(observed);
  if (!key || dependencies == nullptr) return;
  append(dependencies->conditions, own_conditions);
  cache_->store(*key, *dependencies, entry, sharing_of(stage));
}

void StageRunner::depend_on(const Observation& observation) {
  const std::scoped_lock lock(mutex_);
  auto* const so_far = std::get_if<Dependencies>(&dependencies_);
  if (so_far == nullptr) return;
  if (const auto* const more = std::get_if<Dependencies>(&observation)) {
    so_far->merge(*more);
  } else {
    dependencies_ = observation;
  }
}

Observation StageRunner::finish() {
  for (std::future<void>& work : background_) {
    try {
      work.get();
    } catch (const std::runtime_error& problem) {
      depend_on(Uncacheable{problem.what()});
    }
  }
  background_.clear();
  return dependencies_;
}

}  // namespace cukit
