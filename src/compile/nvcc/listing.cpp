#include "compile/nvcc/listing.hpp"

#include "base/text.hpp"
#include "compile/nvcc/shell_words.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr std::string_view kDependenciesLine = "-- Filter Dependencies -- > ";

// Under --threads nvcc collects each tool's output in files; cukit does that itself.
std::string_view without_redirections(std::string_view line, const Path& scratch) {
  return line.ends_with("_stderr") ? line.substr(0, line.rfind(" > " + scratch.string())) : line;
}

bool is_assignment(std::string_view line) {
  const std::string_view name = leading_identifier(line);
  return !name.empty() && line.substr(name.size()).starts_with('=');
}

void add_values(const ListedCommand& command, std::initializer_list<std::string_view> options, Paths& files) {
  for (const std::string_view option : options) {
    if (const std::optional<std::string> value = command.value_of(option)) files.emplace_back(*value);
  }
}

// NVIDIA's tools take their input bare, somewhere among their options.
void add_bare_input(ListedCommand& command, std::string_view extension) {
  for (std::size_t index = 1; index < command.words.size(); ++index) {
    const std::string& word = command.words[index];
    const bool is_value = command.words[index - 1] == "-o" || command.words[index - 1].ends_with("_name");
    if (word.ends_with(extension) && !word.starts_with('-') && !is_value) command.inputs.emplace_back(word);
  }
}

void describe_front_end(ListedCommand& command) {
  add_bare_input(command, ".ii");
  if (command.role == Role::HostFrontEnd) {
    add_values(command, {"--gen_c_file_name"}, command.outputs);
  } else {
    add_values(command, {"-o", "-olto", "--gen_c_file_name", "--stub_file_name", "--gen_device_file_name"},
               command.outputs);
  }
  add_values(command, {"--module_id_file_name"},
             has(command.words, "--gen_module_id_file") ? command.outputs : command.inputs);
}

void describe_bundle(ListedCommand& command) {
  for (const std::string& word : command.words) {
    const std::size_t file = word.find(",file=");
    if (word.starts_with("--image") && file != std::string::npos)
      command.inputs.emplace_back(word.substr(file + 6));
  }
  add_values(command, {"--embedded-fatbin", "--create"}, command.outputs);
}

// Finds the role and files of a command that comes before any linking. False if it has no known role.
bool describe(ListedCommand& command) {
  const std::string tool = Path(command.words.front()).filename().string();
  const std::size_t count = command.words.size();
  if (tool == "cudafe++" || tool == "cicc") {
    command.role = tool == "cicc" ? Role::DeviceCompile : Role::HostFrontEnd;
    describe_front_end(command);
  } else if (tool == "ptxas") {
    command.role = Role::DeviceAssemble;
    add_bare_input(command, ".ptx");
    add_values(command, {"-o"}, command.outputs);
  } else if (tool == "fatbinary") {
    command.role = Role::Bundle;
    describe_bundle(command);
  } else if (count > 4 && command.words[count - 2] == "-o" &&
             has(command.words, "-E") != has(command.words, "-c")) {
    command.role = has(command.words, "-E") ? Role::Preprocess : Role::HostCompile;
    command.inputs = {command.words[count - 3]};
    command.outputs = {command.words[count - 1]};
  }
  const bool only_checks = command.role == Role::DeviceAssemble;
  return !command.inputs.empty() && (only_checks || !command.outputs.empty());
}

// Adds what a host compile includes, and checks that the command touches no temporary file but its own.
bool connect_files(ListedCommand& command, const Listing& listing, const Path& scratch) {
  const ListedCommand* const writer = writer_of(listing, command.inputs.front());
  command.source = writer != nullptr ? writer->source : command.inputs.front();
  if (command.role == Role::HostCompile && writer != nullptr) {
    const Path stub = scratch / writer->value_of("--stub_file_name").value_or("");
    const ListedCommand* const device = writer_of(listing, stub);
    if (writer->role != Role::HostFrontEnd || device == nullptr) return false;
    append(command.inputs, {stub, scratch / device->value_of("--include_file_name").value_or("")});
  }
  const auto is_unwritten = [&](const Path& file) {
    return file.parent_path() == scratch && writer_of(listing, file) == nullptr;
  };
  const auto is_unexplained = [&](const std::string& word) {
    const auto is_named = [&](const Path& file) { return word.ends_with(file.string()); };
    return contains(word, scratch.string()) && std::ranges::none_of(command.inputs, is_named) &&
           std::ranges::none_of(command.outputs, is_named);
  };
  return std::ranges::none_of(command.inputs, is_unwritten) &&
         std::ranges::none_of(command.words, is_unexplained);
}

class ListingReader {
 public:
  explicit ListingReader(const Path& scratch) : scratch_(scratch) {}

  std::optional<Passthrough> read(std::string_view line) {
    if (!line.starts_with("#$ ")) {
      if (!line.starts_with("nvcc warning") || !listing_.commands.empty())
        return Passthrough{"unknown text in the plan"};
      listing_.warnings.append(line).append("\n");
      return std::nullopt;
    }
    line = without_redirections(line.substr(3), scratch_);
    if (is_assignment(line) && listing_.commands.empty()) {
      assign_listed_variable(listing_, line);
      return std::nullopt;
    }
    // The scratch folder is removed as a whole.
    if (line.starts_with("rm " + scratch_.string())) return std::nullopt;
    if (line.starts_with("rm ") && old_archive_.empty()) {
      old_archive_ = line.substr(3);
      return std::nullopt;
    }
    if (line.starts_with("--")) return add_dependency_step(listing_, line);
    if (is_assignment(line)) return Passthrough{"unknown step in the plan"};
    return add_command(line);
  }

  OrPassthrough<Listing> take() {
    const bool ends_in_that_archive = !listing_.commands.empty() &&
                                      listing_.commands.back().role == Role::Archive &&
                                      listing_.commands.back().outputs.front() == old_archive_;
    if (!old_archive_.empty() && !ends_in_that_archive) return Passthrough{"unknown step in the plan"};
    return std::move(listing_);
  }

 private:
  std::optional<Passthrough> add_command(std::string_view line) {
    ListedCommand command{.line = std::string(line)};
    const bool after_link = !listing_.commands.empty() && listing_.commands.back().role == Role::Link;
    if (contains(line, "\" cr \"") || line.starts_with("ar cr ")) {
      command.role = Role::Archive;
      const std::optional<Strings> files =
          shell_words(line.substr(line.find(" cr ") + 4), listing_.variables);
      if (!files || files->empty()) return Passthrough{"shell syntax in the plan"};
      if (files->front().starts_with('-')) return Passthrough{"option -Xarchive"};
      command.outputs = {files->front()};
    } else if (after_link || line.starts_with("nvlink ") || contains(line, " -Wl,--start-group ")) {
      const std::size_t output = line.rfind(" -o \"");
      const std::optional<Strings> files = output == std::string_view::npos
                                               ? std::nullopt
                                               : shell_words(line.substr(output + 4), listing_.variables);
      if (files && !files->empty()) command.outputs = {files->front()};
    } else {
      std::optional<Strings> words = shell_words(line, listing_.variables);
      if (!words || words->empty()) return Passthrough{"shell syntax in the plan"};
      command.words = *std::move(words);
      return add_tool_step(listing_, std::move(command), scratch_);
    }
    listing_.commands.push_back(std::move(command));
    return std::nullopt;
  }

  const Path& scratch_;
  Listing listing_;
  Path old_archive_;  // the plan removes it, as the archive's stage always does
};

}  // namespace

std::optional<std::string> ListedCommand::value_of(std::string_view option) const {
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (word == option && index + 1 < words.size()) return words[index + 1];
    if (word.starts_with(option) && word[option.size()] == '=') return word.substr(option.size() + 1);
  }
  return std::nullopt;
}

const ListedCommand* writer_of(const Listing& listing, const Path& file) {
  const auto found = std::ranges::find_if(
      listing.commands, [&](const ListedCommand& command) { return has(command.outputs, file); });
  return found == listing.commands.end() ? nullptr : &*found;
}

Strings host_options(const ListedCommand& command) {
  Strings options(command.words.begin() + 1, command.words.end() - 3);
  std::erase(options, command.role == Role::Preprocess ? "-E" : "-c");
  return options;
}

std::string without_process_id(std::string_view text, const std::string& scratch) {
  const std::string prefix = scratch + "/tmpxft_";
  const std::size_t at = text.find(prefix);
  if (at == std::string_view::npos) return std::string(text);
  return replace_all(text, formatted("tmpxft_{}_", text.substr(at + prefix.size(), 8)), "tmpxft_00000000_");
}

void assign_listed_variable(Listing& listing, std::string_view line) {
  const std::string name(line.substr(0, line.find('=')));
  const std::string value(line.substr(name.size() + 1));
  // nvcc also echoes, in quotes, some variables that it only read.
  const std::optional<std::string> inherited = os::variable(name);
  if (!inherited || value != formatted("\"{}\"", *inherited)) listing.variables[name] = value;
}

std::optional<Passthrough> add_dependency_step(Listing& listing, std::string_view line) {
  if (!line.starts_with(kDependenciesLine)) return Passthrough{"unknown step in the plan"};
  ListedCommand command{.role = Role::Dependencies,
                        .line = std::string(line),
                        .outputs = {line.substr(kDependenciesLine.size())}};
  for (auto earlier = listing.commands.rbegin();
       earlier != listing.commands.rend() && earlier->role == Role::Preprocess; ++earlier) {
    command.inputs.insert(command.inputs.begin(), earlier->outputs.front());
    command.source = earlier->source;
  }
  if (command.inputs.empty()) return Passthrough{"unknown step in the plan"};
  listing.commands.push_back(std::move(command));
  return std::nullopt;
}

std::optional<Passthrough> add_tool_step(Listing& listing, ListedCommand command, const Path& scratch) {
  if (!describe(command)) return Passthrough{"unknown step in the plan"};
  if (!connect_files(command, listing, scratch)) return Passthrough{"unknown file in the plan"};
  listing.commands.push_back(std::move(command));
  return std::nullopt;
}

OrPassthrough<Listing> parse_listing(std::string_view text, const Path& scratch) {
  const std::string stable = without_process_id(text, scratch.string());
  ListingReader reader(scratch);
  for (const std::string& line : split(stable, "\n")) {
    if (std::optional<Passthrough> declined = reader.read(line)) return *declined;
  }
  return reader.take();
}

}  // namespace cukit
