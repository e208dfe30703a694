#include "compile/nvcc/passthrough_rules.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/arguments/outputs.hpp"

namespace cukit {
namespace {

std::optional<Passthrough> objection_to_host_command(const ListedCommand& command, HostWordTest is_plain) {
  for (const std::string& word : host_options(command)) {
    if (!is_plain(word)) {
      return Passthrough{"host option " +
                         word.substr(0, word.starts_with('@') ? 1 : word.find_first_of("=,/\\", 1))};
    }
  }
  return std::nullopt;
}

// The assembler replaces a link, while NVIDIA's tools write through it.
bool is_link(const Path& output) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(output, missing);
  return fs::is_symlink(status) || (fs::is_regular_file(status) && fs::hard_link_count(output, missing) > 1);
}

}  // namespace

std::optional<Passthrough> objection_to(const Invocation& invocation, bool takes_links) {
  if (!invocation.problem.empty()) return Passthrough{invocation.problem};
  for (const Argument& argument : invocation.arguments) {
    if (argument.option == nullptr || (takes_links && argument.option->name == "--device-link")) continue;
    const NvccOption& option = *argument.option;
    const auto is_plain = [&](const std::string& word) { return is_plain_word(word, option.plain); };
    if (option.whole ||
        (!option.plain.empty() && !std::ranges::all_of(split(argument.value, ", \"'"), is_plain))) {
      return Passthrough{"option " + option.short_name};
    }
  }
  const Paths sources = invocation.cuda_sources();
  if (sources.empty() && !takes_links) return Passthrough{"no CUDA source"};
  if (!std::ranges::all_of(sources, is_file) || std::ranges::any_of(sources, is_stream))
    return Passthrough{"a source is not a file"};
  if (std::ranges::any_of(invocation.items("--pre-include"), is_stream))
    return Passthrough{"a source is not a file"};
  for (const SourceOutputs& outputs : predicted_outputs(invocation)) {
    if (is_link(outputs.product) || (outputs.dependency_file && is_link(*outputs.dependency_file)))
      return Passthrough{"an output is a link"};
  }
  return std::nullopt;
}

OrPassthrough<Listing> checked_listing(OrPassthrough<Listing> parsed, const Invocation& invocation,
                                       HostWordTest is_plain) {
  if (std::holds_alternative<Passthrough>(parsed)) return parsed;
  const auto& listing = std::get<Listing>(parsed);
  if (listing.commands.empty()) return Passthrough{"an empty plan"};
  for (const char* const variable : {"CUDAFE_FLAGS", "PTXAS_FLAGS"}) {
    const auto found = listing.variables.find(variable);
    if (found != listing.variables.end() && !trim(found->second.value_or("")).empty()) {
      return Passthrough{formatted("{} is set", variable)};
    }
  }
  Strings host_words;
  for (const ListedCommand& command : listing.commands) {
    if (std::ranges::any_of(command.outputs, is_stream)) return Passthrough{"the output is a stream"};
    if (command.role != Role::Preprocess && command.role != Role::HostCompile) continue;
    if (std::optional<Passthrough> objection = objection_to_host_command(command, is_plain))
      return *objection;
    append(host_words, command.words);
  }
  for (const Argument& argument : invocation.arguments) {
    if (argument.is_unknown() && !has(host_words, argument.value) && !argument.value.starts_with("-Wl,")) {
      return Passthrough{"unknown option " + argument.value.substr(0, argument.value.find('='))};
    }
  }
  return parsed;
}

}  // namespace cukit
