#include "compile/nvcc/stages.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/arguments/options.hpp"
#include "compile/portable.hpp"

namespace cukit {
namespace {

std::string stage_name(const ListedCommand& command) {
  switch (command.role) {
    case Role::Preprocess:
      return "preprocess " + command.value_of("-D__CUDA_ARCH__").value_or("host");
    case Role::Dependencies:
      return "dependency file";
    case Role::HostFrontEnd:
      return "cudafe++";
    case Role::DeviceCompile:
      return "cicc " + command.value_of("-arch").value_or("");
    case Role::DeviceAssemble:
      return "ptxas " + command.value_of("-arch").value_or("");
    case Role::Bundle:
      return "fatbinary";
    case Role::HostCompile:
      return "host compile";
    case Role::Archive:
      return "archive";
    case Role::Link:
      break;
  }
  return command.line.starts_with("nvlink ") ? "device link" : "link";
}

// cudafe++ and cicc weigh the same, so that with one slot cudafe++ runs first and cicc gets its module id.
int weight_of(Role role) {
  if (role == Role::HostFrontEnd || role == Role::DeviceCompile || role == Role::HostCompile) return 10;
  return role == Role::Preprocess || role == Role::DeviceAssemble ? 3 : 1;
}

bool records_lines(const ListedCommand& host) {
  return any_starts_with(host_options(host), host_option_rules().line_numbers);
}

bool is_front_end(const ListedCommand& command) {
  return command.role == Role::HostFrontEnd || command.role == Role::DeviceCompile;
}

bool front_end_is_for_gcc(const ListedCommand& command) {
  return is_front_end(command) && command.value_of("--gnu_version") &&
         !any_starts_with(command.words, {"--clang", "--icc", "--icx", "--pgi", "--nvhpc"});
}

}  // namespace

bool has_line_information(const ListedCommand& cicc) {
  return has(cicc.words, "-g") || has(cicc.words, "-generate-line-info");
}

StageMaker::StageMaker(const Listing& listing, os::EnvironmentChanges environment, const Context& context,
                       Path scratch, bool keeps_preprocessed)
    : environment_(std::move(environment)),
      context_(context),
      scratch_(std::move(scratch)),
      keeps_preprocessed_(keeps_preprocessed),
      is_gcc_(std::ranges::any_of(listing.commands, front_end_is_for_gcc)),
      host_records_lines_(std::ranges::any_of(listing.commands,
                                              [](const ListedCommand& command) {
                                                return command.role == Role::HostCompile &&
                                                       records_lines(command);
                                              })),
      may_borrow_stubs_(std::ranges::any_of(listing.commands, &ListedCommand::serves_only_stubs)) {}

void StageMaker::describe_host_compiler(const ListedCommand& command, Stage& stage) const {
  stage.tool = ToolKind::Preprocessor;
  stage.records_folder = records_lines(command);
  if (command.role == Role::Preprocess && stage.products.empty())
    stage.phase = is_gcc_ ? Phase::GccPreprocessing : Phase::Preprocessing;
  if (stage.phase != Phase::Other && command.value_of("-D__CUDA_ARCH__") && !context_.paths().empty())
    stage.action = action::PreprocessPortably();
  if (command.role == Role::Preprocess && !keeps_preprocessed_) stage.caching = Caching::Watched;
  if (command.role == Role::HostCompile && command.inputs.size() > 1) {
    stage.filter = InputFilter::HostCode;
    // Clang names a lambda after its line, as __PRETTY_FUNCTION__ shows.
    stage.records_lines = stage.records_folder || !is_gcc_;
    // Borrowed stubs may name a variable or a type that only their own architecture has.
    if (may_borrow_stubs_) stage.doubt = "the host code may need the launch stubs of the last architecture";
  }
  // These stay out of the key: they differ between checkouts, while the output does not.
  stage.unkeyed_arguments = prefix_map_options(context_, stage.records_folder);
  // GCC orders debug strings by their hash, so the scratch folder's random name would reorder them.
  if (stage.records_folder)
    stage.unkeyed_arguments.push_back(
        formatted("-fdebug-prefix-map={}={}", scratch_, scratch_.parent_path()));
}

void StageMaker::use_portable_names(Stage& stage) const {
  constexpr std::string_view kIdentifier = "--ident=";
  Strings& words = stage.command.arguments;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (index > 0 && words[index - 1] == "--orig_src_path_name")
      words[index] = name_for_module_id(context_.paths(), words[index]);
    if (words[index].starts_with(kIdentifier))
      words[index] = formatted("{}{}", kIdentifier,
                               name_for_module_id(context_.paths(), words[index].substr(kIdentifier.size())));
  }
}

Stage StageMaker::stage_for(const ListedCommand& command) const {
  Stage stage{.name = stage_name(command),
              .source = command.source,
              .command = {"/bin/sh", {"-c", command.line}, environment_},
              .inputs = command.inputs,
              .outputs = command.outputs,
              .products = command.outputs,
              .waits_for_all = command.links(),
              .weight = weight_of(command.role),
              .caching = Caching::Unwatched};
  std::erase_if(stage.products, [&](const Path& file) { return file.parent_path() == scratch_; });
  if (command.role == Role::Archive) stage.action = action::RunArchiver();
  if (command.words.empty()) return stage;

  stage.command = {command.words.front(), command.arguments(), environment_};
  stage.caching = command.role == Role::Bundle ? Caching::Watched : Caching::Shared;
  use_portable_names(stage);
  if (command.role == Role::Preprocess || command.role == Role::HostCompile)
    describe_host_compiler(command, stage);
  if (is_front_end(command)) stage.phase = Phase::Parsing;
  if (command.role == Role::DeviceAssemble) stage.tool = ToolKind::Ptxas;
  if (command.role == Role::DeviceCompile) {
    stage.filter = InputFilter::PreprocessedCode;
    // cicc also writes the host's launch stubs, with their line numbers. Its IR always holds lines.
    const bool writes_ir = any_starts_with(command.words, {"-lto", "-olto", "--emit-optix-ir"});
    stage.records_lines = has_line_information(command) || host_records_lines_ || writes_ir;
    stage.records_folder = has(command.words, "-g");
  }
  if (has(command.words, kMakeModuleId)) {
    const Path id_file = command.value_of("--module_id_file_name").value_or("");
    stage.action = action::WriteModuleId{id_file};
    if (!has(command.words, "--frandom-seed")) stage.module_id = id_file;
  }
  return stage;
}

StageResult perform(const action::RunArchiver& /*action*/, const StageJob& job) {
  std::error_code ignored;
  if (is_file(job.stage.outputs.front())) fs::remove(job.stage.outputs.front(), ignored);
  return job.run(job.stage);
}

}  // namespace cukit
