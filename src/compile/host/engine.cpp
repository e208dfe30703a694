#include "compile/host/engine.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "cache/generated_text.hpp"
#include "compile/arguments/outputs.hpp"
#include "compile/host/arguments.hpp"
#include "compile/nvcc/passthrough_rules.hpp"
#include "compile/portable.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A build system's trials of the compiler are quick, and have new names each time.
bool is_build_system_trial(const Path& source) {
  const std::string path = fs::absolute(source).generic_string();
  return source.stem() == "conftest" || contains(path, "/CMakeFiles/CMake") ||
         source.stem().string().starts_with("CMakeC") || contains(path, "/meson-private/");
}

bool has_real_root(const PathMap& paths) {
  return std::ranges::any_of(paths.roots(), [](const Root& root) { return !root.shown; });
}

}  // namespace

std::unique_ptr<HostEngine> HostEngine::for_command(const os::Command& command) {
  std::optional<Invocation> invocation = os::is_windows() ? std::nullopt : host_compile_invocation(command);
  if (!invocation || objection_to(*invocation, false) ||
      is_build_system_trial(invocation->inputs().front()) ||
      !has(cache_facts().drivers, program_name(command.program)) ||
      program_kind(command.program) != ProgramKind::Known)
    return nullptr;
  return std::make_unique<HostEngine>(command, *std::move(invocation));
}

Strings HostEngine::key_words(const Invocation& invocation) const {
  Strings words = {name(), command_.program.string()};
  // With these options the object holds a command line, or names that derive from the output's.
  if (any_starts_with(command_.arguments, {"-frecord-", "-grecord-", "-flto"})) {
    for (const char* const option : {"--output-file", "--dependency-output", "--dependency-target-name"})
      append(words, invocation.values(option));
  }
  return words;
}

OrPassthrough<Plan> HostEngine::plan(const Invocation& invocation, Runner& runner) {
  const SourceOutputs outputs = predicted_outputs(invocation).front();
  const bool records_lines = any_starts_with(command_.arguments, host_option_rules().line_numbers);
  Stage stage{.name = "compile",
              .source = outputs.source,
              .action = action::CompileHostSource(),
              .command = command_,
              .unkeyed_arguments = prefix_map_options(runner.context(), records_lines),
              .outputs = {outputs.product},
              .weight = 10,
              .tool = ToolKind::Preprocessor,
              .phase = Phase::HostSource,
              .records_lines = records_lines,
              .records_folder = records_lines};
  if (outputs.dependency_file) stage.outputs.push_back(*outputs.dependency_file);
  stage.products = stage.outputs;
  Plan plan{.stages = {stage}};
  if (!runner.keeps_results() || !has_real_root(runner.context().paths())) return plan;

  stage.name = "preprocess host";
  stage.action = action::FindRootsInText();
  stage.outputs = {runner.scratch() / "source.ii"};
  stage.products.clear();
  stage.weight = 3;
  stage.command.arguments = preprocessing_arguments(invocation, stage.outputs.front());
  // It reads only what the compile does, and so need not be watched.
  stage.declared_uses.emplace();
  plan.stages.push_back(std::move(stage));
  return plan;
}

StageResult perform(const action::CompileHostSource& /*action*/, const StageJob& job) {
  StageResult result = job.run(job.stage);
  const Context& context = job.runner.context();
  if (result.exit_code == 0 && !context.paths().empty())
    job.runner.depend_on(
        Dependencies{.conditions = context.roots_named_in(read_file(job.stage.outputs.front()))});
  return result;
}

StageResult perform(const action::FindRootsInText& /*action*/, const StageJob& job) {
  StageResult result = job.run(job.stage);
  const Context& context = job.runner.context();
  const PathMap& paths = context.paths();
  const std::string text =
      result.exit_code == 0 ? with_names_in_assertions(paths, read_file(job.stage.outputs.front())) : "";
  const std::string stable = with_file_names(text, [&](std::string_view line) { return paths.stable(line); });
  std::vector<Condition> conditions = context.roots_named_in(stable);
  // Line information names the headers, and may be compressed in the object.
  for (const Root& root : job.stage.records_lines ? paths.roots() : std::vector<Root>()) {
    if (!root.shown && long_text_contains(stable, paths.stable(root.folder)))
      conditions.push_back(context.condition(Condition::Kind::Roots, root.name));
  }
  if (result.exit_code != 0 || asks_for_file_name(text))
    conditions.push_back(context.condition(Condition::Kind::Roots));
  job.runner.depend_on(Dependencies{.conditions = std::move(conditions)});
  result.exit_code = 0;
  result.printed = {};
  return result;
}

}  // namespace cukit
