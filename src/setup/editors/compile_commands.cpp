#include "setup/editors/compile_commands.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "setup/engine_choice.hpp"

namespace cukit {
namespace {

nlohmann::json existing_compile_commands(const Path& file) {
  const std::string text = is_file(file) ? read_file(file) : "";
  nlohmann::json entries = nlohmann::json::parse(trim(text).empty() ? "[]" : text, nullptr, false);
  const auto is_entry = [](const nlohmann::json& entry) {
    return entry.contains("file") && entry["file"].is_string() && entry.contains("directory") &&
           entry["directory"].is_string();
  };
  if (entries.is_array() && std::ranges::all_of(entries, is_entry)) return entries;
  throw Error(formatted("{} is not a list of compile commands", file),
              "repair it, or remove it to start anew");
}

std::optional<Translation> translation_of(const Argument& argument) {
  try {
    return translate_for_clang({.arguments = {argument}}, {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

// An editor needs no more than the options that Clang has words for.
Invocation translatable_part(Invocation invocation) {
  std::erase_if(invocation.arguments, [](const Argument& argument) { return !translation_of(argument); });
  return invocation;
}

Strings words_of_entry(const nlohmann::json& entry) {
  Strings words;
  for (const nlohmann::json& word : entry.value("arguments", nlohmann::json::array())) {
    if (word.is_string()) words.push_back(word.get<std::string>());
  }
  const nlohmann::json command = entry.value("command", nlohmann::json());
  return words.empty() && command.is_string() ? split_options_text(command.get<std::string>()) : words;
}

// Options files are named relative to the entry's folder.
Invocation invocation_in(const Path& folder, const Strings& words) {
  const Path here = fs::current_path();
  std::error_code folder_is_gone;
  fs::current_path(folder, folder_is_gone);
  Invocation invocation = parse_invocation(words);
  fs::current_path(here);
  return invocation;
}

}  // namespace

std::optional<Path> find_compile_commands() {
  Paths folders = {"", "build"};
  for (const Path& entry : entries_of(".")) folders.push_back(entry.filename());
  for (const Path& folder : folders) {
    if (is_file(folder / "compile_commands.json")) return folder / "compile_commands.json";
  }
  return std::nullopt;
}

std::vector<NvccCompile> nvcc_compiles_in(const Path& file) {
  std::vector<NvccCompile> compiles;
  for (const nlohmann::json& entry : existing_compile_commands(file)) {
    Strings words = words_of_entry(entry);
    // A launcher such as ccache may come first.
    const auto compiler = std::ranges::find_if(words, [](const std::string& word) {
      return word.starts_with('-') ||
             has(Strings{"nvcc", "cukit-nvcc"}, lower_case(Path(word).stem().string()));
    });
    if (compiler == words.end() || compiler->starts_with('-')) continue;
    words.erase(words.begin(), compiler + 1);
    const Path folder = file.parent_path() / entry["directory"].get<std::string>();
    compiles.push_back({folder / entry["file"].get<std::string>(), words, invocation_in(folder, words)});
  }
  return compiles;
}

Strings editor_words(const Argument& argument) {
  return translation_of(argument).value_or(Translation()).host;
}

void write_compile_commands(const Toolchain& toolchain, const os::Command& nvcc) {
  const Invocation invocation = whole_invocation(nvcc.arguments);
  const ClangSetting setting = clang_setting(toolchain, invocation);
  const ProvenClang clang = clang_for_editors(setting);
  Strings arguments = {clang.program.string()};
  append(arguments,
         host_pass_arguments(clang, translate_for_clang(translatable_part(invocation), clang.version),
                             device_targets(invocation, setting.architectures)));

  const Path file = "compile_commands.json";
  nlohmann::json entries = existing_compile_commands(file);
  for (const Path& source : invocation.cuda_sources()) {
    nlohmann::json entry = {{"directory", fs::current_path().string()},
                            {"file", fs::absolute(source).lexically_normal().string()},
                            {"arguments", arguments}};
    entry["arguments"].insert(entry["arguments"].end(), {"-c", source.string()});
    const auto old = std::ranges::find_if(entries, [&](const nlohmann::json& each) {
      return real_path(Path(each["directory"].get<std::string>()) / each["file"].get<std::string>()) ==
             real_path(source);
    });
    (old == entries.end() ? entries.emplace_back() : *old) = std::move(entry);
  }
  write_file_atomically(real_path(file),
                        entries.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace cukit
