#include "setup/editors/clangd.hpp"

#include <map>
#include <set>

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "setup/editors/compile_commands.hpp"
#include "setup/engine_choice.hpp"

namespace cukit {
namespace {

constexpr std::string_view kCudaFiles = R"(.*\.cuh?)";

TomlReader clangd_facts() {
  static const toml::table kFacts = load_facts("clangd");
  return TomlReader(kFacts);
}

bool clangd_keeps(const NvccOption& option) {
  static const Strings kKept = clangd_facts().texts("kept");
  return has(kKept, option.short_name);
}

std::set<std::string> spellings_of_nvcc() {
  std::set<std::string> words;
  const Strings with_namesakes = clangd_facts().texts("flags_with_namesakes");
  const Strings kept = clangd_facts().texts("kept");
  for (const NvccOption& option : nvcc_options()) {
    for (const std::string& name :
         clangd_keeps(option) ? Strings() : Strings{option.name, option.short_name}) {
      words.insert(has(with_namesakes, name) ? name + "*" : name);
      if (option.value != ValueShape::None) words.insert(name + "=*");
    }
    // Clang knows few of the long names. Where one matters, words_to_add() gives its meaning.
    if (clangd_keeps(option) && !has(kept, option.name)) words.insert({option.name, option.name + "=*"});
    for (const std::string& beginning : option.plain) {
      if (beginning.size() > 2 && !beginning.starts_with("-W")) words.insert(beginning + "*");
    }
  }
  return words;
}

// clangd itself drops a value that is a word of its own, unless that begins with a dash.
std::set<std::string> words_to_remove(const std::vector<NvccCompile>& compiles) {
  std::set<std::string> words = spellings_of_nvcc();
  for (const NvccCompile& compile : compiles) {
    for (const Argument& argument : compile.invocation.arguments) {
      const NvccOption* const option = argument.option;
      if (option == nullptr || clangd_keeps(*option) || option->name == "--compiler-options") continue;
      const std::string& last = argument.words.back();
      const bool is_covered = option->value == ValueShape::None || last.starts_with(option->name + "=") ||
                              last.starts_with(option->short_name + "=");
      if (last.starts_with('-') && !is_covered) words.insert(last);
    }
  }
  return words;
}

// Returns Clang's words for what clangd would miss: options files, and spellings that only nvcc has.
Strings words_to_add(const NvccCompile& compile) {
  static const Strings kHostWords = clangd_facts().texts("host_words");
  Strings words;
  for (const Argument& argument : compile.invocation.arguments) {
    Strings translated = editor_words(argument);
    if (argument.option != nullptr && argument.option->name == "--compiler-options") {
      std::erase_if(translated, [](const std::string& word) { return !starts_with_any(word, kHostWords); });
    } else if (!std::ranges::search(compile.words, translated).empty()) {
      continue;
    }
    append(words, translated);
  }
  return words;
}

// The pattern also fits the whole path, as it must in the user's own config.yaml.
std::string path_pattern(const Path& file) {
  const Path relative = real_path(file).lexically_proximate(real_path("."));
  std::string pattern = "(.*/)?";
  for (const char letter : relative.generic_string()) {
    if (has(std::string_view(R"(\.^$|()[]{}*+?)"), letter)) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// TOML's quoted strings are YAML's too.
std::string yaml_list(std::string_view key, const Strings& items) {
  constexpr std::size_t kWidth = 110;
  if (items.empty()) return "";
  Strings lines = {formatted("  {}: [", key), "   "};
  for (const std::string& item : items) {
    const std::string word = formatted(" {},", toml_quoted(item));
    if (lines.back().size() + word.size() > kWidth && !trim(lines.back()).empty()) lines.emplace_back("   ");
    lines.back() += word;
  }
  return join(lines, "\n") + "\n  ]\n";
}

std::string clangd_fragment(const Strings& matched, const Strings& excluded, const Strings& added) {
  if (added.empty()) return "";
  return formatted("---\nIf:\n{}{}CompileFlags:\n{}", yaml_list("PathMatch", matched),
                   yaml_list("PathExclude", excluded), yaml_list("Add", added));
}

// Headers and new sources go with the largest group of sources.
std::string fragments_of_sources(const std::vector<NvccCompile>& compiles) {
  std::map<Strings, Strings> groups;
  for (const NvccCompile& compile : compiles)
    groups[words_to_add(compile)].push_back(path_pattern(compile.file));
  const auto largest =
      std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  if (largest == groups.end()) return "";
  Strings own = {std::string(kCudaFiles)};
  std::ranges::copy_if(largest->second, std::back_inserter(own),
                       [](const std::string& file) { return !file.ends_with(".cu"); });
  std::string text;
  Strings others;
  for (const auto& [added, files] : groups) {
    if (added == largest->first) continue;
    text += clangd_fragment(files, {}, added);
    append(others, files);
  }
  return clangd_fragment(own, others, largest->first) + text;
}

// Clang would take the C++ library of the newest GCC that it finds, whose headers may not even be installed.
Strings library_header_words(const HostCompiler& host) {
  if (host.family != HostFamily::Gcc) return {};
  const std::string report = os::capture({host.path, {"-E", "-v", "-x", "c++", "/dev/null"}}).err;
  Strings words;
  for (const std::string_view line : lines_of(report)) {
    if (line.starts_with(" /") && contains(line, "/c++") && is_folder(trim(line)))
      append(words, {"-stdlib++-isystem", real_path(trim(line)).string()});
  }
  return words;
}

std::string fragments_of_toolkit(const Toolchain& toolchain, const std::vector<NvccCompile>& compiles) {
  const ClangSetting setting = clang_setting(toolchain, {});
  const ProvenClang clang = clang_for_editors(setting);
  Strings for_cuda = host_pass_arguments(clang, {}, device_targets({}, setting.architectures));
  const Strings engine_only = clangd_facts().texts("engine_only");
  std::erase_if(for_cuda, [&](const std::string& word) { return starts_with_any(word, engine_only); });
  append(for_cuda, library_header_words(toolchain.host));
  append(for_cuda, clangd_facts().texts("added"));
  Strings cuda_files = {std::string(kCudaFiles)};
  for (const NvccCompile& compile : compiles) {
    if (compile.file.extension() != ".cu" && !compile.invocation.cuda_sources().empty())
      cuda_files.push_back(path_pattern(compile.file));
  }
  // These must suit a header that is read as plain C++ too, and by another compiler's command.
  Strings for_headers = {"-Qunused-arguments", "-Wno-unknown-cuda-version", "-Wno-unknown-warning-option"};
  const auto toolkit_start = std::ranges::find(clang.arguments, "--cuda-path=" + clang.cuda_folder.string());
  for_headers.insert(for_headers.end(), toolkit_start, clang.arguments.end());
  Strings other_files = {clangd_facts().required_text("headers")};
  for (const NvccCompile& compile : compiles) {
    if (compile.invocation.cuda_sources().empty()) other_files.push_back(path_pattern(compile.file));
  }
  return clangd_fragment(cuda_files, {}, for_cuda) + clangd_fragment(other_files, {}, for_headers);
}

}  // namespace

std::string clangd_settings(const Toolchain& toolchain) {
  const std::optional<Path> database = find_compile_commands();
  const std::vector<NvccCompile> compiles =
      database ? nvcc_compiles_in(*database) : std::vector<NvccCompile>();
  std::string text = "# Written by `cukit env --format clangd`, for a project's .clangd.\nCompileFlags:\n";
  // clangd looks in these two folders by itself.
  if (const Path folder = database.value_or("").parent_path(); !folder.empty() && folder != "build")
    text += formatted("  CompilationDatabase: {}\n", toml_quoted(folder.generic_string()));
  const std::set<std::string> removed = words_to_remove(compiles);
  text += yaml_list("Remove", {removed.begin(), removed.end()});
  return std::string(trim(text + fragments_of_sources(compiles) + fragments_of_toolkit(toolchain, compiles)));
}

}  // namespace cukit
