#include "compile/nvcc/early_host_compile.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "compile/arguments/options.hpp"
#include "compile/nvcc/embedded_fatbin.hpp"

namespace cukit {
namespace {

// The stub includes the embedded file by name, so the frame takes its place and the real one goes aside.
Path set_aside(const Path& embedded, std::string_view label) {
  return formatted("{}.{}.fatbin.c", embedded, label);
}

Stage bundle_into(const Path& file, Stage bundle) {
  for (std::string& word : bundle.command.arguments) {
    if (word.starts_with("--embedded-fatbin=")) word = "--embedded-fatbin=" + file.string();
  }
  bundle.outputs = {file};
  return bundle;
}

// Given no images, fatbinary still writes this release's frame for these options.
Stage frame_stage(const Stage& bundle) {
  const Path embedded = bundle.outputs.front();
  Stage stage = bundle_into(set_aside(embedded, "empty"), bundle);
  std::erase_if(stage.command.arguments, [](const std::string& word) { return word.starts_with("--image"); });
  stage.name = "fatbinary frame";
  stage.action = action::WriteFrame();
  stage.inputs.clear();
  stage.outputs.push_back(embedded);
  return stage;
}

Stage assembly_stage(Stage host, Strings options, const Path& assembly) {
  host.action = action::CompileAroundFrame();
  host.phase = Phase::GccCodeGeneration;
  host.command.arguments = std::move(options);
  append(host.command.arguments, {"-S", host.inputs.front().string(), "-o", assembly.string()});
  host.outputs = {assembly};
  host.products.clear();
  return host;
}

Stage assemble_stage(const Stage& host, Strings options, const Path& assembly) {
  const Path complete = assembly.string() + ".s";
  append(options, {"-c", "-x", "assembler", complete.string(), "-o", host.outputs.front().string()});
  return {.name = "assemble",
          .source = host.source,
          .action = action::AssembleWithFatbin{std::make_shared<Stage>(host)},
          .command = {host.command.program, std::move(options), host.command.environment},
          .inputs = {complete},
          .order_only_inputs = {assembly, set_aside(host.inputs.back(), "real")},
          .outputs = host.outputs,
          .products = host.products};
}

}  // namespace

std::vector<Stage> early_host_stages(const ListedCommand& bundle, const ListedCommand& host,
                                     const StageMaker& maker) {
  if (!maker.is_gcc() || bundle.role != Role::Bundle || host.role != Role::HostCompile ||
      bundle.outputs != Paths{host.inputs.back()} ||
      any_starts_with(host_options(host), host_option_rules().one_step)) {
    return {};
  }
  const Stage bundling = maker.stage_for(bundle);
  const Stage compiling = maker.stage_for(host);
  const ProgramKind kind = program_kind(program_file(compiling.command));
  if (kind != ProgramKind::Known && kind != ProgramKind::Launcher) return {};
  const Path assembly = Path(host.inputs.front()).replace_extension(".s");
  return {bundle_into(set_aside(bundle.outputs.front(), "real"), bundling), frame_stage(bundling),
          assembly_stage(compiling, host_options(host), assembly),
          assemble_stage(compiling, host_options(host), assembly)};
}

StageResult perform(const action::WriteFrame& /*action*/, const StageJob& job) {
  Stage stage = job.stage;
  const Path embedded = stage.outputs.back();
  stage.outputs.pop_back();
  const StageResult result = job.run(stage);
  const std::optional<std::string> text = try_read_file(stage.outputs.front());
  if (const auto parts = text ? split_embedded_fatbin(*text) : std::nullopt)
    write_file(embedded, parts->frame);
  return {.why = result.why, .peak_memory = result.peak_memory};
}

StageResult perform(const action::CompileAroundFrame& /*action*/, const StageJob& job) {
  if (!is_file(job.stage.inputs.back())) return {.work = Work::Skipped, .why = "fatbinary gave no frame"};
  return job.run(job.stage);
}

StageResult perform(const action::AssembleWithFatbin& action, const StageJob& job) {
  const Stage& stage = job.stage;
  const Path& embedded = action.in_one_step->inputs.back();
  const std::string real = read_file(stage.order_only_inputs.back());
  const std::optional<EmbeddedFatbin> parts = split_embedded_fatbin(real);
  if (parts && try_read_file(embedded) == parts->frame) {
    if (const auto text = with_fatbin_data(read_file(stage.order_only_inputs.front()), parts->data)) {
      write_file(stage.inputs.front(), *text);
      StageResult result = job.run(stage);
      // Its messages would name another file, and the lines of an assembly that may have been reused.
      if (!result.printed.empty()) throw NeedsNvcc("a message from the assembler");
      return result;
    }
  }
  write_file(embedded, real);
  return job.run(*action.in_one_step);
}

}  // namespace cukit
