#include "compile/clang/engine.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "cache/output_files.hpp"
#include "compile/clang/host_assembly.hpp"
#include "compile/dependency_file.hpp"
#include "compile/portable.hpp"
#include "detect/image_choice.hpp"

namespace cukit {
namespace {

// A program's own name is left out: its objects meet no others, and `cukit run` gives it a new one each time.
std::string unit_id(const Path& source, const Invocation& invocation, const PathMap& paths) {
  const bool makes_program = emit_of(invocation) == Emit::Executable && !invocation.has("--lib");
  KeyBuilder key;
  key.add(paths.stable(real_path(source).string()));
  for (const Argument& argument : invocation.arguments) {
    const bool names_output = argument.option != nullptr && argument.option->name == "--output-file";
    if (!makes_program || !names_output) key.add_list(paths.stable_arguments(argument.words));
  }
  return key.key();
}

}  // namespace

bool is_for_clang(const Invocation& invocation) {
  const Paths sources = invocation.cuda_sources();
  const auto is_question = [](const Path& file) {
    return has(clang_facts().questions_for_nvcc, file.filename().string());
  };
  return !std::ranges::all_of(sources, is_question) && !invocation.has("--version") &&
         !invocation.has("--help");
}

ClangEngine::ClangEngine(ClangSetting setting, os::Command nvcc, std::vector<int> only_gpus)
    : setting_(std::move(setting)),
      nvcc_(std::move(nvcc)),
      only_gpus_(std::move(only_gpus)),
      clang_(find_clang(setting_)) {}

// The names of the outputs go into the unit's id.
Strings ClangEngine::key_words(const Invocation& invocation) const {
  Strings words = {name(), clang_.program.string(), nvcc_.program.string()};
  append(words, clang_.arguments);
  append(words, invocation.words());
  append(words, only_arch_words(only_gpus_));
  return words;
}

void ClangEngine::read_request(const Invocation& invocation) {
  translation_ = translate_for_clang(invocation, clang_.version);
  targets_ = device_targets(invocation, setting_.architectures);
  emit_ = emit_of(invocation);
  if ((emit_ == Emit::Ptx && targets_.size() > 1) ||
      (emit_ == Emit::Cubin && (targets_.size() > 1 || targets_.front().assembled_for.size() != 1))) {
    throw Error(emit_ == Emit::Ptx ? "-ptx takes one architecture" : "-cubin takes one real architecture",
                "name one, as in -arch=sm_90", ExitCode::Usage);
  }
  for (const Path& source : invocation.cuda_sources()) {
    if (is_stream(source)) throw clang_refusal(formatted("a source from {}", source));
    if (!is_file(source))
      throw Error(formatted("there is no file {}", source), "check its name, and the folder that you are in");
    if (emit_ == Emit::Executable) continue;
    const Path product = outputs_of(invocation, source).product;
    if (product == "-" || (fs::exists(product) && !is_file(product)))
      throw clang_refusal(formatted("-o {}", product));
    if (real_path(product) == real_path(source)) {
      throw Error(formatted("the output would overwrite the source {}", source), "name another with -o",
                  ExitCode::Usage);
    }
  }
}

OrPassthrough<Plan> ClangEngine::plan(const Invocation& invocation, Runner& runner) {
  read_request(invocation);
  invocation_ = &invocation;
  runner_ = &runner;
  write_file(runner.scratch() / "placeholder.fatbin", kFatbinPlaceholder);
  std::map<Path, Path> objects;
  for (const Path& source : invocation.cuda_sources()) {
    // The name is plain, since fatbinary splits its arguments at commas.
    Unit unit{source, (runner.scratch() / formatted("unit{}", plan_.stages.size())).string(),
              unit_id(source, invocation, runner.context().paths())};
    const Path result = add_source(unit);
    if (emit_ == Emit::Executable) {
      objects[source] = result;
    } else {
      add_delivery(unit, result);
    }
  }
  if (emit_ == Emit::Executable || invocation.inputs() != invocation.cuda_sources()) {
    add_nvcc(arguments_for_the_rest(invocation, objects));
  }
  return plan_;
}

Path ClangEngine::add_source(Unit& unit) {
  const DeviceTarget& first = targets_.front();
  if (emit_ == Emit::Ptx) return add_ptx(unit, first);
  if (emit_ == Emit::Cubin) return add_cubin(unit, add_ptx(unit, first), first.assembled_for.front());
  const Path fatbin = add_fatbin(unit);
  return emit_ == Emit::Fatbin ? fatbin : add_object(unit, fatbin);
}

Path ClangEngine::add_pass(Unit& unit, ClangPass pass) {
  pass.source = unit.source;
  pass.own_arguments.push_back("-cuid=" + unit.id);
  append(pass.clang.arguments,
         prefix_map_options(runner_->context(), any_starts_with(pass.clang.arguments, {"-g"})));
  pass.lists_system_headers = dependency_style(*invocation_, unit.source).system_headers;
  Paths trusted_folders = setting_.toolchain.toolkit.include_folders;
  // cukit's own headers are there: the prelude, corrected copies of the toolkit's, and the one for ccache.
  append(trusted_folders, {repairs_folder(), shims_folder()});
  append(plan_.stages, stages_of(pass, trusted_folders));
  append(unit.make_rules, pass.make_rules());
  return pass.output;
}

Path ClangEngine::add_ptx(Unit& unit, const DeviceTarget& target) {
  Path ptx = add_pass(
      unit, {.side = "compute_" + target.architecture,
             .clang = {clang_.program, device_pass_arguments(clang_, translation_, targets_, target)},
             .output = formatted("{}.{}.ptx", unit.stem, target.architecture)});
  if (!runner_->context().paths().empty() && plan_.stages.back().records_folder)
    plan_.stages.push_back(portable_ptx_stage(plan_.stages.back(), ptx));
  return ptx;
}

Path ClangEngine::add_cubin(const Unit& unit, const Path& ptx, const std::string& architecture) {
  Path cubin = formatted("{}.{}.cubin", ptx, architecture);
  os::Command ptxas{toolkit_program(setting_.toolchain.toolkit, "ptxas"), translation_.ptxas};
  append(ptxas.arguments, {"-arch=sm_" + architecture, "-m64", ptx.string(), "-o", cubin.string()});
  plan_.stages.push_back({.name = "ptxas sm_" + architecture,
                          .source = unit.source,
                          .command = std::move(ptxas),
                          .inputs = {ptx},
                          .outputs = {cubin},
                          .caching = Caching::Shared,
                          .tool = ToolKind::Ptxas});
  return cubin;
}

Path ClangEngine::add_fatbin(Unit& unit) {
  Path fatbin = unit.stem + ".fatbin";
  Stage stage{.name = "fatbinary",
              .source = unit.source,
              .command = {toolkit_program(setting_.toolchain.toolkit, "fatbinary"), translation_.fatbinary},
              .outputs = {fatbin}};
  append(stage.command.arguments, {"-64", "--create=" + fatbin.string()});
  const auto add_image = [&](std::string_view kind, const std::string& architecture, const Path& file) {
    stage.command.arguments.push_back(formatted("--image3=kind={},sm={},file={}", kind, architecture, file));
    stage.inputs.push_back(file);
  };
  // nvcc's device link runs for every architecture, so relocatable code stays whole.
  for (const DeviceTarget& target : translation_.relocatable ? targets_ : targets_for(only_gpus_, targets_)) {
    const Path ptx = add_ptx(unit, target);
    for (const std::string& real : target.assembled_for) add_image("elf", real, add_cubin(unit, ptx, real));
    if (target.keeps_ptx) add_image("ptx", target.architecture, ptx);
  }
  plan_.stages.push_back(std::move(stage));
  return fatbin;
}

Path ClangEngine::add_object(Unit& unit, const Path& fatbin) {
  const Path placeholder = runner_->scratch() / "placeholder.fatbin";
  const Path assembly = add_pass(
      unit, {.side = "host",
             .clang = {clang_.program, host_pass_arguments(clang_, translation_, targets_)},
             .own_arguments = {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", placeholder.string()},
             .output = unit.stem + ".s"});
  plan_.stages.back().inputs.push_back(placeholder);
  const Path complete = unit.stem + ".complete.s";
  Path object = unit.stem + ".o";
  os::Command assemble{clang_.program, clang_.arguments};
  // The host pass has warned of the user's asm. Clang's own text would draw a warning about checksums under
  // -g.
  append(assemble.arguments,
         {"-Qunused-arguments", "-Wa,--no-warn", "-c", complete.string(), "-o", object.string()});
  plan_.stages.push_back({.name = "assemble",
                          .source = unit.source,
                          .action = action::EmbedDeviceCode{unit.id},
                          .command = std::move(assemble),
                          .inputs = {assembly, fatbin, complete},
                          .outputs = {object}});
  return object;
}

void ClangEngine::add_delivery(const Unit& unit, const Path& result) {
  const SourceOutputs outputs = outputs_of(*invocation_, unit.source);
  action::Deliver action{unit.make_rules};
  Paths products = {outputs.product};
  if (outputs.dependency_file) {
    action.style = dependency_style(*invocation_, unit.source);
    products.push_back(*outputs.dependency_file);
  }
  plan_.stages.push_back({.name = "write output",
                          .source = unit.source,
                          .action = action,
                          .inputs = {result},
                          .products = products});
}

// nvcc links, and gives the sources that are not CUDA to the host compiler.
void ClangEngine::add_nvcc(Strings arguments) {
  const bool links = emit_ == Emit::Executable;
  if (links && !translation_.relocatable && !may_need_device_link(*invocation_, setting_.toolchain.toolkit)) {
    arguments.emplace_back("-nodlink");
  }
  Stage stage{.name = links ? "link" : "host compile",
              .command = {nvcc_.program, std::move(arguments), nvcc_.environment},
              .waits_for_all = true,
              .caching = Caching::Unwatched};
  // Their words are among the arguments already.
  stage.command.environment["NVCC_PREPEND_FLAGS"] = stage.command.environment["NVCC_APPEND_FLAGS"] =
      std::nullopt;
  plan_.stages.push_back(std::move(stage));
}

StageResult perform(const action::Deliver& action, const StageJob& job) {
  const Stage& stage = job.stage;
  if (action.style) {
    write_output_file(stage.products.back(),
                      dependency_rule(files_read(action.make_rules), stage.source, *action.style));
  }
  write_output_file(stage.products.front(), read_file(stage.inputs.front()));
  return {.why = "always runs"};
}

}  // namespace cukit
