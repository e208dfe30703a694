#include "run/remote/stage_action.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "cache/generated_text.hpp"
#include "cache/output_files.hpp"
#include "os/system.hpp"
#include "run/remote/line_information.hpp"
#include "run/remote/tool_files.hpp"
#include "run/runner.hpp"
#include "run/split.hpp"

namespace cukit {
namespace {

// Every folder of the worker that a tool may print or record begins with this. It is replaced in the outputs,
// so a stage whose input holds it stays here.
constexpr std::string_view kRemoteMark = "cukit-remote-";
constexpr const char* kRemoteWorkingFolder = "cukit-remote-work";
// A tool looks for libraries a few folders above its own, and must find none of the worker's there.
constexpr const char* kRemoteToolFolder = "toolkit/nvvm/bin/";
constexpr const char* kRemoteLibraryFolder = "toolkit/lib/";

std::string remote_folder(std::size_t index) { return formatted("{}{}/", kRemoteMark, index); }

// The protocol's strings are UTF-8, and cicc escapes in its output whatever is not plain.
bool is_plain_text(std::string_view text) {
  return std::ranges::all_of(
      text, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; });
}

// The word may be a file, "@FILE" or "--option=FILE".
bool may_name_a_file(const std::string& word) {
  return contains(word, "/") || is_file(word) || is_file(word.substr(word.find_first_of("=@") + 1));
}

bool looks_at_sources(const Stage& ptxas, const Path& scratch) {
  try {
    const Memo proof("source-stamps", KeyBuilder().add_stamp(program_file(ptxas.command)));
    const std::optional<bool> answer =
        proof.recall_or_try([&] { return records_source_stamps(ptxas.command, scratch); });
    if (answer) return *answer;
  } catch (const Error& problem) {
    throw StaysHere(problem.what());
  }
  throw StaysHere("a trial of its line information failed");
}

}  // namespace

const RemoteTool* remote_tool_of(const Stage& stage) {
  const auto& tools = remote_facts().tools;
  const auto found = tools.find(stage.command.program.filename().string());
  const bool has_files = !stage.inputs.empty() && !stage.outputs.empty();
  return found != tools.end() && has_files && !os::is_windows() ? &found->second : nullptr;
}

StageAction::StageAction(const Stage& stage, os::Command command, const Context& context,
                         os::FileMonitor* monitor)
    : stage_(stage),
      tool_(*remote_tool_of(stage)),
      scratch_(command.environment.at("TMPDIR").value_or("")),
      working_folder_(context.working_folders().back()),
      action_{.working_folder = kRemoteWorkingFolder} {
  for (const std::string& option : tool_.local_options) {
    if (has(command.arguments, option))
      throw StaysHere(formatted("{}'s {} ties it to this machine", command.program.filename(), option));
  }
  if (has(command.arguments, "-generate-line-info") && !is_plain_text(working_folder_))
    throw StaysHere("line information would name a folder with special characters");
  // A worker has about one processor for each action.
  if (stage.fewest_threads > 0)
    command.arguments = with_thread_count(std::move(command.arguments), stage.fewest_threads);

  add_tool(command, monitor);
  for (const Path& input : stage.inputs) add_input(input, monitor);
  for (const Path& output : stage.outputs) {
    // An early cicc reads its module id unless it is told to make one.
    if (output == stage.module_id && !has(command.arguments, "--gen_module_id_file")) {
      add_input(output, monitor);
    } else {
      action_.outputs.insert(remote_path(output));
      // cicc writes no module id when only PTX is wanted.
      if (output.extension() == ".module_id") action_.optional_outputs.insert(remote_path(output));
    }
  }
  add_arguments(command.arguments, monitor);
  add_environment(command);
}

std::string StageAction::remote_path(const Path& file) {
  if (!has(folders_, file.parent_path())) folders_.push_back(file.parent_path());
  const auto index = std::ranges::find(folders_, file.parent_path()) - folders_.begin();
  return remote_paths_[file.string()] = remote_folder(index) + file.filename().string();
}

void StageAction::add_file(const std::string& path, const Path& file, bool is_executable) {
  const std::optional<os::FileStamp> stamp = os::stamp_of(file);
  const std::optional<Digest> digest = stamp ? file_digest(file, *stamp) : std::nullopt;
  if (!digest) throw StaysHere(formatted("{} cannot be read", file));
  action_.inputs[path] = {{.digest = {hex_of(*digest), stamp->size}, .file = file}, is_executable};
}

void StageAction::add_tool(const os::Command& command, os::FileMonitor* monitor) {
  const std::optional<ToolFiles> files = tool_files(command, monitor);
  if (!files)
    throw StaysHere(formatted("{} is a wrapper, or has a preloaded library", command.program.filename()));
  const std::string loader = kRemoteLibraryFolder + files->loader.filename().string();
  const std::string program = kRemoteToolFolder + command.program.filename().string();
  add_file(loader, files->loader, true);
  add_file(program, files->program, true);
  for (const auto& [name, file] : files->libraries) add_file(kRemoteLibraryFolder + name, file, true);
  // Every other compile of the build needs these digests now.
  save_file_digests();
  action_.arguments = {loader, "--inhibit-cache", "--library-path", kRemoteLibraryFolder, program};
}

void StageAction::add_input(const Path& file, os::FileMonitor* monitor) {
  if (monitor != nullptr) monitor->before(os::Access::Read, file.string());
  std::optional<std::string> content = is_file(file) ? try_read_file(file) : std::nullopt;
  if (!content) throw StaysHere(formatted("{} cannot be read", file));
  if (long_text_contains(*content, kRemoteMark))
    throw StaysHere(formatted("its input holds `{}`", kRemoteMark));
  Path sent = file;
  if (stage_.tool == ToolKind::Ptxas && long_text_contains(*content, ".file") &&
      looks_at_sources(stage_, scratch_)) {
    content = with_source_stamps(*content, monitor);
    if (!content) throw StaysHere("its line information has an unusual form");
    // Hundreds of compiles may wait at once, so none keeps its input in memory.
    sent = scratch_ / random_name();
    if (!try_write_file_atomically(sent, *content)) throw StaysHere("the disk is full");
  }
  action_.inputs[remote_path(file)] = {{.digest = reapi::BlobDigest::of(*content), .file = sent}};
}

void StageAction::add_arguments(const Strings& arguments, os::FileMonitor* monitor) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::string word = arguments[index];
    const std::string option = index == 0 ? "" : arguments[index - 1];
    if (has(tool_.name_options, option)) {
      // The tool hashes or prints this name, so it stays as it is.
    } else if (remote_paths_.contains(word)) {
      word = remote_paths_.at(word);
    } else if (has(tool_.library_options, option)) {
      if (monitor != nullptr) monitor->before(os::Access::Read, word);
      word = kRemoteLibraryFolder + Path(word).filename().string();
      add_file(word, arguments[index], false);
    } else if (may_name_a_file(word)) {
      throw StaysHere(formatted("its argument {} may name a file", word));
    }
    if (!is_utf8(word)) throw StaysHere("an argument is not UTF-8");
    action_.arguments.push_back(std::move(word));
  }
}

void StageAction::add_environment(const os::Command& command) {
  os::EnvironmentChanges variables = command.environment;
  for (const auto& [name, value] : os::all_variables()) variables.try_emplace(name, value);
  const RemoteFacts& facts = remote_facts();
  for (const auto& [name, value] : variables) {
    if (!value || !starts_with_any(name, facts.variables) || has(facts.unsent_variables, name)) continue;
    if (!is_utf8(name + *value)) throw StaysHere(name + " is not UTF-8");
    action_.environment.emplace(name, *value);
  }
  action_.environment.emplace("TMPDIR", ".");
  // This has the same effect on speed as in a run here.
  action_.environment.emplace("GLIBC_TUNABLES", "glibc.malloc.top_pad=0x1000000");
}

std::string StageAction::with_local_paths(std::string text) const {
  if (!long_text_contains(text, kRemoteMark)) return text;
  if (text.find('\0') == std::string::npos) {
    text = with_working_folder(text, kRemoteWorkingFolder, working_folder_);
    for (std::size_t index = 0; index < folders_.size(); ++index)
      text = replace_all(text, remote_folder(index), (folders_[index] / "").string());
  }
  if (long_text_contains(text, kRemoteMark)) throw StaysHere("its output names a folder of the worker");
  return text;
}

void StageAction::localize(reapi::ActionOutputs& outputs) const {
  outputs.out = with_local_paths(std::move(outputs.out));
  outputs.err = with_local_paths(std::move(outputs.err));
  for (auto& [path, content] : outputs.files) {
    if (!is_whole_output(path, content))
      throw Error(formatted("a worker left {} unfinished", Path(path).filename()));
    content = with_local_paths(std::move(content));
    // In a sandbox every run has the same process id, and two such objects would not link.
    if (!stage_.module_id.empty() && path == remote_paths_.at(stage_.module_id.string()) &&
        has(action_.arguments, "--device-c") && is_per_process_id(content)) {
      throw StaysHere("its module id must differ in every process");
    }
  }
}

os::Completed StageAction::restore(reapi::ActionOutputs outputs) const {
  for (const Path& output : stage_.outputs) {
    const auto found = outputs.files.find(remote_paths_.at(output.string()));
    if (found != outputs.files.end()) write_output_file(output, found->second);
  }
  if (stage_.fewest_threads > 0) restore_thread_count(stage_, stage_.fewest_threads);
  return {.out = std::move(outputs.out), .err = std::move(outputs.err)};
}

}  // namespace cukit
