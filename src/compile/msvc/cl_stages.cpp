#include "compile/msvc/cl_stages.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/msvc/header_lookups.hpp"
#include "compile/msvc/windows_listing.hpp"
#include "os/code_page.hpp"

namespace cukit {
namespace {

// The code that nvcc generates for the host is preprocessed already, except for these lines.
constexpr std::string_view kGeneratedIncludes =
    "#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__\n"
    "#define __NV_CUBIN_HANDLE_STORAGE__ static\n"
    "#include \"crt/host_runtime.h\"\n"
    "#include \"fatbinary_section.h\"\n";

bool includes_other_headers(const Path& generated) {
  const std::string text = read_file(generated);
  return std::ranges::any_of(lines_of(text), [](std::string_view line) {
    return line.starts_with("#include") && !contains(line, "tmpxft_") &&
           !contains(kGeneratedIncludes, trim(line));
  });
}

action::RecordClHeaders runs_behind(const Stage& headers, const Listing& listing) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  action::RecordClHeaders action{.began_ns = now.count()};
  for (const ListedCommand& command : listing.commands) {
    if (command.role == Role::Preprocess && has(headers.inputs, command.outputs.front())) {
      action.runs.push_back({host_options(command), command.inputs.front(), command.outputs.front()});
    } else if (command.role == Role::HostCompile && command.source == headers.source) {
      action.runs.push_back(
          {host_options(command), Path(headers.inputs.front()).make_preferred() += ".headers.cpp"});
    }
  }
  return action;
}

}  // namespace

std::vector<Stage> with_header_stages(std::vector<Stage> stages, const Listing& listing) {
  std::vector<Stage> all;
  std::optional<Stage> headers;
  const auto add_headers = [&] {
    if (!headers) return;
    headers->action = runs_behind(*headers, listing);
    all.push_back(*std::exchange(headers, std::nullopt));
  };
  for (Stage& stage : stages) {
    if (std::holds_alternative<action::CompileWithCl>(stage.action) ||
        (headers && headers->source != stage.source))
      add_headers();
    if (std::holds_alternative<action::PreprocessWithCl>(stage.action)) {
      if (!headers)
        headers = Stage{
            .name = "headers", .source = stage.source, .command = stage.command, .weight = stage.weight};
      append(headers->inputs, stage.outputs);
    }
    all.push_back(std::move(stage));
  }
  add_headers();
  return all;
}

StageResult perform(const action::PreprocessWithCl& /*action*/, const StageJob& job) {
  Stage stage = job.stage;
  const Path output = std::exchange(stage.outputs, {}).front();
  StageResult result = job.run(stage);
  write_file(output, std::exchange(result.printed.out, {}));
  // cl.exe echoes the source's name, which nvcc.exe passes on only together with a message.
  if (trim(result.printed.err) == stage.source.filename().string()) result.printed.err.clear();
  return result;
}

StageResult perform(const action::RecordClHeaders& action, const StageJob& job) {
  std::vector<Preprocessing> runs;
  for (const auto& [options, source, output] : action.runs) {
    os::Command cl = job.stage.command;
    cl.arguments = options;
    append(cl.arguments, {"-E", source.string()});
    const auto preprocess = [cl, &job]() -> std::optional<std::string> {
      os::Completed run = os::capture(cl, {.stop = job.stop});
      return run.succeeded() ? std::optional(std::move(run.out)) : std::nullopt;
    };
    if (!output) write_file(source, kGeneratedIncludes);
    runs.push_back({options, source, output ? read_file(*output) : preprocess().value_or(""), preprocess});
  }
  job.runner.depend_on(dependencies_of(runs, job.runner.context(), job.runner.scratch(), action.began_ns));
  return {.why = "always runs"};
}

StageResult perform(const action::CompileWithCl& /*action*/, const StageJob& job) {
  const Strings& arguments = job.stage.command.arguments;
  if (!cl_values(arguments, "Zi").empty() || !cl_values(arguments, "ZI").empty())
    job.runner.depend_on(Uncacheable{"/Zi writes to a PDB that other compiles share; /Z7 does not"});
  // A stage with one input compiles the user's own C++ file, whose headers no stage has recorded.
  if (job.stage.inputs.size() == 1 || std::ranges::any_of(job.stage.inputs, includes_other_headers))
    job.runner.depend_on(Uncacheable{"the host code includes headers that cukit has not followed"});
  return job.run(job.stage);
}

// ptxas records the time and size of each source that line information names.
StageResult perform(const action::DeclarePtxSources& /*action*/, const StageJob& job) {
  Stage ptxas = job.stage;
  const std::string ptx = read_file(ptxas.inputs.front());
  for (const std::string_view line : lines_of(ptx)) {
    const Strings pieces = line.starts_with("\t.file") ? split(line, "\"") : Strings();
    Path file;
    for (std::size_t index = 1; index < pieces.size(); index += 2)
      file /= os::decoded(pieces[index], os::CodePage::Ansi);
    if (!file.empty())
      ptxas.declared_uses->emplace_back(os::Access::Stat, file.lexically_normal().generic_string());
  }
  return job.run(ptxas);
}

}  // namespace cukit
