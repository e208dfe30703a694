#include "exec/host_arguments.hpp"

#include <array>

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/arguments/invocation.hpp"
#include "compile/host/arguments.hpp"
#include "detect/toolkit_layout.hpp"
#include "profile/shim.hpp"

namespace cukit {
namespace {

bool is_header_name(const std::string& word) {
  return has(std::array{".h", ".hh", ".hpp", ".hxx"}, Path(word).extension().string());
}

// Debian's toolkit, and one in a conda environment's own folders, share those with other software.
bool has_folders_of_its_own(const Toolkit& toolkit) {
  return toolkit.layout != Layout::Debian &&
         (toolkit.layout != Layout::Conda || is_folder(toolkit.root / "targets"));
}

// The toolkit's file for a word such as -lcudart, -l:libcudart.so.12 or the path of one of its libraries.
std::optional<Path> toolkit_library(const std::string& word, const Toolkit& toolkit) {
  if (!contains(word, "cu") && !contains(word, "nv") && !contains(word, "npp") && !contains(word, "nccl"))
    return std::nullopt;
  if (word.starts_with("-l") && !word.starts_with("-l:")) return find_library(toolkit, word.substr(2));
  for (const Path& folder : toolkit.library_folders) {
    if (word.starts_with("-l:") && is_file(folder / word.substr(3))) return folder / word.substr(3);
    if (Path(word).has_parent_path() && real_path(Path(word).parent_path()) == folder)
      return folder / Path(word).filename();
  }
  return std::nullopt;
}

void add_once(Strings& words, const std::string& word) {
  if (!has(words, word)) words.push_back(word);
}

}  // namespace

HostInvocation parse_host_invocation(const Strings& arguments) {
  HostInvocation invocation;
  for (const std::string& word : arguments) {
    const bool is_response_file = word.starts_with('@') && is_file(word.substr(1));
    append(invocation.words,
           is_response_file ? split_options_text(try_read_file(word.substr(1)).value_or("")) : Strings{word});
  }
  bool stops_early = false;
  for (std::size_t index = 0; index < invocation.words.size(); ++index) {
    const std::string& word = invocation.words[index];
    const bool has_value = is_host_option_with_value(word) && index + 1 < invocation.words.size();
    if (word.starts_with("-o")) invocation.output = has_value ? invocation.words[index + 1] : word.substr(2);
    stops_early |= has(std::array{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, word) ||
                   (word == "-x" && has_value && invocation.words[index + 1].ends_with("-header"));
    invocation.reads_standard_input |= word == "-" || word == "/dev/stdin";
    if (word == "-" || !word.starts_with('-')) {
      invocation.has_input = true;
      invocation.links |= !is_header_name(word);
      if (!invocation.output && has(invocation.words, "-c")) invocation.output = Path(word).stem() += ".o";
    }
    if (has_value) ++index;
  }
  invocation.links &= !stops_early;
  return invocation;
}

Strings toolkit_arguments(const HostInvocation& invocation, const Toolkit& toolkit, const Path& cuda_home) {
  if (!invocation.has_input || !has_folders_of_its_own(toolkit)) return {};
  Strings arguments;
  // Clang would warn of an option that a mere link does not use.
  const bool has_source = std::ranges::any_of(invocation.words, is_host_source);
  if ((has_source || has(invocation.words, "-x") || std::ranges::any_of(invocation.words, is_header_name)) &&
      !has(invocation.words, "-nostdinc")) {
    for (const Path& folder : toolkit.include_folders) append(arguments, {"-isystem", folder.string()});
  }
  if (!invocation.links) return arguments;
  for (const std::string& word : invocation.words) {
    if (const std::optional<Path> library =
            word.starts_with("-l") ? toolkit_library(word, toolkit) : std::nullopt)
      add_once(arguments, "-L" + library->parent_path().string());
  }
  for (const std::string& option : linker_options(invocation.words, toolkit, cuda_home))
    append(arguments, {"-Xlinker", option});
  return arguments;
}

Strings linker_options(const Strings& inputs, const Toolkit& toolkit, const Path& cuda_home) {
  if (!has_folders_of_its_own(toolkit) || has(inputs, "-static") || has(inputs, "-r")) return {};
  Strings options = {formatted("-rpath-link={}", cuda_home / kShimDriverStubs)};
  for (const std::string& word : inputs) {
    const std::optional<Path> library = toolkit_library(word, toolkit);
    if (library && library->extension() != ".a" && library->parent_path().filename() != "stubs")
      add_once(options, formatted("-rpath={}", library->parent_path()));
  }
  return options;
}

}  // namespace cukit
