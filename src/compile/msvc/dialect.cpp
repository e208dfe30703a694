#include "compile/msvc/dialect.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/dependency_file.hpp"
#include "compile/msvc/cl_stages.hpp"
#include "compile/msvc/windows_listing.hpp"
#include "compile/nvcc/passthrough_rules.hpp"
#include "os/code_page.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::optional<std::string> variable_for(const os::Command& command, const std::string& name) {
  const auto own = command.environment.find(name);
  return own != command.environment.end() ? own->second : os::variable(name);
}

PathUses reads_of(const Paths& files) {
  PathUses uses;
  for (const Path& file : files)
    uses.emplace_back(os::Access::Read, file.lexically_normal().generic_string());
  return uses;
}

// cl.exe keeps its passes beside it. cicc loads libdevice, and may load NVVM as a DLL.
PathUses files_of_tool(Role role, const Path& program, const Listing& listing) {
  Paths files = {program};
  const bool is_cl = role == Role::Preprocess || role == Role::HostCompile;
  if (is_cl || role == Role::DeviceCompile) append(files, entries_of(program.parent_path()));
  const auto libdevice = listing.variables.find("NVVMIR_LIBRARY_DIR");
  if (role == Role::DeviceCompile && libdevice != listing.variables.end())
    append(files, entries_of(libdevice->second.value_or("")));
  return reads_of(files);
}

// With --use-local-env, nvcc.exe runs the first cl.exe on PATH, whatever -ccbin says.
std::optional<Path> compiler_on_path(const os::Command& nvcc) {
  return find_program("cl", split_search_path(variable_for(nvcc, "PATH").value_or("")));
}

// The plan gives a source in another folder its full path, and the rule names it as the user did.
action::WriteDependencyFile cl_dependency_file(const Path& listed, const Invocation& invocation) {
  for (const Path& source : invocation.cuda_sources()) {
    std::error_code absent;
    if (fs::equivalent(source, listed, absent)) return {source, dependency_style(invocation, source), true};
  }
  throw NeedsNvcc("the dependency file is not that of a CUDA source");
}

}  // namespace

Strings MsvcDialect::own_key_words(const Invocation& invocation) const {
  Strings words = {nvcc().program.string(), compiler_on_path(nvcc()).value_or("").string()};
  for (const char* const name : {"INCLUDE", "EXTERNAL_INCLUDE", "VSLANG"})
    words.push_back(formatted("{}={}", name, variable_for(nvcc(), name).value_or("")));
  // Debug information holds the working folder and the output's name.
  if (invocation.has("--device-debug") || contains(join(invocation.words(), " "), "Z7")) {
    append(words, invocation.values("--output-file"));
    words.push_back(fs::current_path().string());
  }
  return words;
}

std::optional<Passthrough> MsvcDialect::objection(const Invocation& invocation) const {
  if (std::optional<Passthrough> declined = objection_to(invocation)) return declined;
  if (!invocation.has("--use-local-env")) return Passthrough{"nvcc.exe sets up the host compiler itself"};
  if (invocation.has("--generate-nonsystem-dependencies-with-compile")) return Passthrough{"option -MMD"};
  const auto is_given = [&](const char* option) { return invocation.has(option); };
  if (std::ranges::none_of(std::array{"--compile", "--device-c", "--device-w", "--ptx", "--cubin", "--fatbin",
                                      "--optix-ir", "--ltoir"},
                           is_given)) {
    return Passthrough{"a link on Windows"};
  }
  // These give cl.exe options that the plan does not show.
  for (const char* const name : {"CL", "_CL_"}) {
    if (variable_for(nvcc(), name)) return Passthrough{formatted("{} is set", name)};
  }
  const std::optional<Path> compiler = compiler_on_path(nvcc());
  if (!compiler) return Passthrough{"there is no cl.exe on PATH"};
  if (!verdict_) verdict_ = unproven_(*compiler);
  return *verdict_;
}

OrPassthrough<Listing> MsvcDialect::ask_for_listing(const Invocation& invocation, Runner& runner) const {
  Stage dry_run{.command = nvcc(), .unkeyed_arguments = {"--dryrun"}};
  dry_run.declared_uses = reads_of({nvcc().program, nvcc().program.parent_path() / "nvcc.profile"});
  for (const char* const name : {"TEMP", "TMP"})
    dry_run.command.environment[name] = Path(runner.scratch()).make_preferred().string();
  const StageResult result = runner.run(dry_run, {});
  if (result.exit_code != 0) return Passthrough{"nvcc refused the command, or answered it without compiling"};
  const std::string text = os::decoded(result.printed.out, os::CodePage::Ansi);
  OrPassthrough<Listing> parsed =
      checked_listing(parse_windows_listing(text, runner.scratch()), invocation, is_plain_cl_word);
  auto* const listing = std::get_if<Listing>(&parsed);
  if (listing == nullptr) return parsed;

  const Paths folders =
      split_search_path(variable_for({.environment = environment_of(*listing)}, "PATH").value_or(""));
  for (ListedCommand& command : listing->commands) {
    if (command.words.empty()) continue;
    const Path named = command.words.front();
    const std::optional<Path> program = find_program(
        named.filename().string(), named.has_parent_path() ? Paths{named.parent_path()} : folders);
    if (!program) return Passthrough{"a tool of the plan is missing"};
    command.words.front() = program->string();
  }
  return parsed;
}

void MsvcDialect::adapt(Stage& stage, const ListedCommand& command, const Listing& listing,
                        const Invocation& invocation) const {
  if (command.role == Role::Dependencies) {
    stage.action = cl_dependency_file(command.source, invocation);
    return;
  }
  stage.declared_uses = files_of_tool(command.role, stage.command.program, listing);
  // The filters know only GCC's line markers.
  stage.filter = InputFilter::Everything;
  stage.records_folder = command.role == Role::DeviceCompile && has_line_information(command);
  if (command.role == Role::DeviceAssemble) stage.action = action::DeclarePtxSources();
  if (command.role != Role::Preprocess && command.role != Role::HostCompile) return;

  // cl.exe always runs, since its headers are known only afterwards.
  stage.action = action::PreprocessWithCl();
  stage.caching = Caching::Watched;
  stage.tool = ToolKind::Other;
  stage.unkeyed_arguments.clear();
  Strings& arguments = stage.command.arguments;
  arguments.resize(arguments.size() - 2);
  if (command.role == Role::HostCompile) {
    stage.action = action::CompileWithCl();
    arguments.back() = Path(arguments.back()).make_preferred().string();
    arguments.insert(arguments.begin(), "-Fo" + command.outputs.front().string());
  }
}

void MsvcDialect::complete(Plan& plan, const Listing& listing, const Runner& runner) const {
  // nvcc.exe prints its warnings on its standard output.
  plan.preface = {.out = listing.warnings};
  if (runner.keeps_results()) plan.stages = with_header_stages(std::move(plan.stages), listing);
}

}  // namespace cukit
