#include "compile/nvcc/engine.hpp"

#include "base/text.hpp"
#include "compile/arguments/outputs.hpp"
#include "compile/dependency_file.hpp"
#include "compile/nvcc/early_device_compile.hpp"
#include "compile/nvcc/early_host_compile.hpp"
#include "compile/nvcc/launch_stubs.hpp"
#include "compile/nvcc/only_arch.hpp"
#include "compile/nvcc/passthrough_rules.hpp"
#include "compile/portable.hpp"
#include "detect/image_choice.hpp"

namespace cukit {
namespace {

bool writes_ptx_with_lines(const ListedCommand& cicc) {
  return has_line_information(cicc) && !has(cicc.words, "--emit-optix-ir") && !has(cicc.words, "-lto");
}

// Objects that lack some architectures need a device link that leaves those out too.
bool may_link_for_several_gpus(const Invocation& invocation) {
  const bool names_several = invocation.has("--generate-code") || invocation.has("--gpu-code") ||
                             invocation.value("--gpu-architecture").value_or("").starts_with("all");
  return names_several && !invocation.has("--compile") && !invocation.has("--no-device-link") &&
         predicted_outputs(invocation).empty();
}

// ptxas checks the PTX that the user asked for, which is no input of the whole command.
void ignore_earlier_products(Stage& stage, const std::vector<Stage>& earlier) {
  for (const Stage& writer : earlier) {
    for (const Path& product : writer.products) {
      if (has(stage.inputs, product)) stage.keyed_elsewhere.push_back(product);
    }
  }
}

}  // namespace

Strings NvccEngine::key_words(const Invocation& invocation) const {
  Strings words = own_key_words(invocation);
  append(words, only_arch_words(only_gpus_));
  return words;
}

Strings NvccEngine::own_key_words(const Invocation& invocation) const {
  Strings words = {nvcc_.program.string()};
  // Under -G or -frecord-gcc-switches the output holds a command line, which includes the output's name.
  const auto records_command = [](const std::string& word) { return contains(word, "record-"); };
  if (invocation.has("--device-debug") || std::ranges::any_of(invocation.words(), records_command))
    append(words, invocation.values("--output-file"));
  return words;
}

std::optional<Passthrough> NvccEngine::objection(const Invocation& invocation) const {
  return objection_to(invocation, !only_gpus_.empty() && may_link_for_several_gpus(invocation));
}

os::EnvironmentChanges NvccEngine::environment_of(const Listing& listing) const {
  os::EnvironmentChanges environment = listing.variables;
  environment.insert(nvcc_.environment.begin(), nvcc_.environment.end());
  return environment;
}

OrPassthrough<Listing> NvccEngine::ask_for_listing(const Invocation& invocation, Runner& runner) const {
  const Stage dry_run{.command = nvcc_,
                      .unkeyed_arguments = {"--dryrun"},
                      .inputs = invocation.options_files,
                      .caching = Caching::Local,
                      .tool = ToolKind::Preprocessor,
                      .prints_context = true,
                      .keyed_elsewhere = invocation.options_files};
  const StageResult result = runner.run(dry_run, {});
  if (result.exit_code != 0 || !result.printed.out.empty())
    return Passthrough{"nvcc refused the command, or answered it without compiling"};
  return checked_listing(parse_listing(result.printed.err, runner.scratch()), invocation, is_plain_host_word);
}

OrPassthrough<Plan> NvccEngine::plan(const Invocation& invocation, Runner& runner) {
  const OrPassthrough<Listing> asked = ask_for_listing(invocation, runner);
  if (const auto* const declined = std::get_if<Passthrough>(&asked)) return *declined;
  const Listing listing = with_only_code_for(only_gpus_, std::get<Listing>(asked), plans_links());
  const std::vector<ListedCommand>& commands = listing.commands;
  const bool is_never_whole =
      std::ranges::any_of(commands, &ListedCommand::links) || invocation.depends_on_gpu();
  const StageMaker maker(listing, environment_of(listing), runner.context(), runner.scratch(),
                         is_never_whole);

  Plan plan{.preface = {.err = listing.warnings}};
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const ListedCommand& command = commands[index];
    const std::vector<Stage> host_stages = index + 1 < commands.size()
                                               ? early_host_stages(command, commands[index + 1], maker)
                                               : std::vector<Stage>();
    if (!host_stages.empty()) {
      append(plan.stages, host_stages);
      ++index;
      continue;
    }
    Stage stage = maker.stage_for(command);
    if (command.role == Role::Dependencies)
      stage.action =
          action::WriteDependencyFile{command.source, dependency_style(invocation, command.source)};
    adapt(stage, command, listing, invocation);
    ignore_earlier_products(stage, plan.stages);
    if (command.role != Role::DeviceCompile) {
      plan.stages.push_back(std::move(stage));
      continue;
    }
    if (std::optional<Stage> borrower = stub_borrowing_stage(stage, command, listing)) {
      plan.stages.push_back(*std::move(borrower));
      continue;
    }
    append(plan.stages, early_device_stages(std::move(stage), command, listing));
    if (!runner.context().paths().empty() && writes_ptx_with_lines(command))
      plan.stages.push_back(portable_ptx_stage(plan.stages.back(), command.outputs.front()));
  }
  complete(plan, listing, runner);
  return plan;
}

}  // namespace cukit
