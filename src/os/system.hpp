#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "os/types.hpp"

namespace cukit::os {

enum class Family { Linux, Windows };

struct Platform {
  Family family;
  std::string_view processor;          // "x86_64" or "aarch64"
  std::string_view executable_suffix;  // "" or ".exe"
  std::string_view list_separator;     // between the folders of PATH
};

const Platform& platform();
inline bool is_windows() { return platform().family == Family::Windows; }

// The running glibc's version, such as "2.36"; nothing on Windows.
std::optional<std::string> glibc_version();

// Tells apart the machines that share a home folder.
std::string host_name();

// Names this process in a way that holds on a disk which machines and containers share.
std::string process_identity();
// True only if that process is known to be gone. Nothing is known of one on another machine.
bool has_ended(std::string_view identity);
// The name of the program that started this one; empty if that is hidden.
std::string parent_program();
// The variables that the nearest process above this one with that variable started with. None on Windows.
std::map<std::string, std::string> variables_of_ancestor_with(std::string_view name);
// Whether this user may start so few processes and threads that a compiler needs them all.
bool is_short_of_processes();

// The program's arguments in UTF-8, its own name first.
Strings program_arguments(int argc, char** argv);
Path current_executable();

// Nothing when the variable is unset or empty.
std::optional<std::string> variable(std::string_view name);
std::map<std::string, std::string> all_variables();
// Changes this process's environment; nothing unsets. Not safe beside other threads.
void set_variable(const std::string& name, const std::optional<std::string>& value);

std::optional<Path> home_folder();
enum class UserFolder { Settings, Data, Cache };
// cukit's own folder in the platform's usual place: XDG, or %LOCALAPPDATA%.
Path user_folder(UserFolder kind);

// Within the affinity mask and any container's quota; at least one.
unsigned usable_processors();

}  // namespace cukit::os
