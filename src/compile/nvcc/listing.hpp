#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/passthrough.hpp"
#include "os/process.hpp"

namespace cukit {

enum class Role {
  Preprocess,
  Dependencies,    // nvcc's own command that writes the file of -MD
  HostFrontEnd,    // cudafe++
  DeviceCompile,   // cicc
  DeviceAssemble,  // ptxas
  Bundle,          // fatbinary
  HostCompile,
  Archive,
  Link,  // nvlink, the host linker, and everything between them
};

// One line of the listing.
struct ListedCommand {
  Role role = Role::Link;
  Strings words;                   // the program first; none for Dependencies, Archive and Link
  std::string line;                // as nvcc would hand it to the shell
  Paths inputs;                    // the main one first
  Paths outputs;                   // likewise
  Path source;                     // the user's file that it stems from
  bool serves_only_stubs = false;  // a cicc whose device code is left out, but whose launch stubs are read

  // The value after "NAME " or "NAME=".
  std::optional<std::string> value_of(std::string_view option) const;
  bool links() const { return role == Role::Archive || role == Role::Link; }
  Strings arguments() const { return {words.begin() + 1, words.end()}; }
};

// The words of a host compiler's command without the program, -E or -c, the input and the output.
Strings host_options(const ListedCommand& command);

// What `nvcc --dryrun` prints.
struct Listing {
  os::EnvironmentChanges variables;
  std::string warnings;
  std::vector<ListedCommand> commands;
};

// Null if no command writes the file.
const ListedCommand* writer_of(const Listing& listing, const Path& file);

// `scratch` is the temporary folder that nvcc was given. The process id in its file names, which ends up
// in generated code, is replaced by zeros.
OrPassthrough<Listing> parse_listing(std::string_view text, const Path& scratch);

// The steps of that which the listings of Linux and Windows share.

std::string without_process_id(std::string_view text, const std::string& scratch);
// `line` is NAME=VALUE.
void assign_listed_variable(Listing& listing, std::string_view line);
// `line` starts with two dashes. The one such step that cukit knows filters what was preprocessed just before
// it.
std::optional<Passthrough> add_dependency_step(Listing& listing, std::string_view line);
// Finds the role and the files of a command that has its words, and comes before any linking.
std::optional<Passthrough> add_tool_step(Listing& listing, ListedCommand command, const Path& scratch);

}  // namespace cukit
