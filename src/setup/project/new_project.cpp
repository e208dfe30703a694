#include "setup/project/new_project.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "install/components.hpp"
#include "setup/active.hpp"
#include "setup/project/release_choice.hpp"
#include "setup/python/python.hpp"

namespace cukit {
namespace {

// This makes no profile and runs no probe, so it also serves a machine that has no toolkit yet.
std::optional<Version> release_in_use(const Notify& notify) {
  if (const std::optional<Torch> torch = torch_for({})) return torch->cuda;
  try {
    if (const std::optional<Toolchain> toolchain = existing_toolchain(notify))
      return toolchain->toolkit.version.first(2);
  } catch (const Error& error) {
    notify(error.what());
  }
  const std::vector<Toolkit> toolkits = find_toolkits().found;
  return toolkits.empty() ? std::nullopt : std::optional(toolkits.front().version.first(2));
}

// A key without a value is written as a comment, so that the file shows what it can hold.
std::string project_line(std::string_view key, const std::string& value, std::string_view example) {
  return value.empty() ? formatted("# {} = {}\n", key, example) : formatted("{} = {}\n", key, value);
}

std::string quoted_list(Strings words) {
  for (std::string& word : words) word = toml_quoted(word);
  return words.empty() ? "" : formatted("[{}]", join(words, ", "));
}

// What the flags leave open comes from the project's own files, and from cukit's choice for it.
ToolRequest with_project_needs(const ToolRequest& flags, const Path& folder) {
  if (folder != real_path(".")) return flags;
  const ProjectNeeds needs = needs_of(folder, true);
  const FolderChoice choice = choice_for_needs(kept_choice(), needs, flags.cuda.empty());
  const std::optional<VersionFile> stated = find_version_file();
  ToolRequest request = layered(
      {flags,
       {.cuda = (stated ? stated->cuda : choice.cuda.value_or(Version())).string(), .host = choice.host}});
  for (const Strings& found : {choice.components, needs.linked}) {
    std::ranges::copy_if(found, std::back_inserter(request.components),
                         [&](const std::string& name) { return !has(request.components, name); });
  }
  return request;
}

std::string project_text(const ToolRequest& request, const Notify& notify) {
  const std::optional<Version> cuda =
      request.cuda.empty() ? release_in_use(notify) : parse_cuda_spec(request.cuda);
  const std::optional<HostSpec> host = parse_host_spec(request.host);
  if ((!request.cuda.empty() && !cuda) || (!request.host.empty() && !host)) {
    throw Error(formatted("a project names versions, and `{}` is none",
                          cuda || request.cuda.empty() ? request.host : request.cuda),
                "write it as in `--cuda 12.4 --host gcc@13`", ExitCode::Usage);
  }
  with_needed_components(request.components);
  Strings components = request.components;
  for (std::string& name : components) name = lower_case(name);
  return "# `cukit setup` provides these tools, and `cukit lock` pins their exact files.\n" +
         project_line("cuda", cuda ? toml_quoted(cuda->string()) : "", R"("13.0")") +
         project_line("host", host ? toml_quoted(host->string()) : "", R"("gcc@13")") +
         project_line("components", quoted_list(components), R"(["cublas"])") +
         project_line("arch", quoted_list(request.architectures), R"(["sm_80", "sm_90+PTX"])");
}

}  // namespace

Paths create_project(const Path& folder, const ToolRequest& request, const Notify& notify) {
  Paths files = {folder / "cukit.toml"};
  if (fs::exists(fs::symlink_status(files.front())))
    throw Error(formatted("{} is there already", files.front()), "edit it, then run `cukit setup`");
  if (is_file(folder)) throw Error(formatted("{} is a file", folder), "name a folder", ExitCode::Usage);
  const bool is_empty = std::ranges::all_of(
      entries_of(folder), [](const Path& entry) { return entry.filename().string().starts_with('.'); });
  write_file_atomically(files.front(), project_text(with_project_needs(request, folder), notify));
  if (is_empty) write_file(files.emplace_back(folder / "main.cu"), embedded_file("first_program.cu"));
  return files;
}

}  // namespace cukit
