#include "os/system.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/windows_words.hpp"
#include "win32.hpp"

namespace cukit::os {

const Platform& platform() {
  static constexpr Platform kPlatform{Family::Windows, "x86_64", ".exe", ";"};
  return kPlatform;
}

std::optional<std::string> glibc_version() { return std::nullopt; }

std::string host_name() { return variable("COMPUTERNAME").value_or("this-computer"); }

std::string process_identity() { return formatted("{} {}", host_name(), GetCurrentProcessId()); }

bool has_ended(std::string_view identity) {
  const std::string prefix = host_name() + " ";
  const auto id = identity.starts_with(prefix) ? parse_integer(identity.substr(prefix.size())) : std::nullopt;
  if (!id) return false;
  const Handle process(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(*id)));
  return process.is_open() ? WaitForSingleObject(process.get(), 0) == WAIT_OBJECT_0
                           : GetLastError() == ERROR_INVALID_PARAMETER;
}

std::string parent_program() { return {}; }
std::map<std::string, std::string> variables_of_ancestor_with(std::string_view /*name*/) { return {}; }

bool is_short_of_processes() { return false; }

// The C runtime's argv has been through a code page, and MinGW's has had its wildcards expanded.
Strings program_arguments(int /*argc*/, char** /*argv*/) {
  Strings words = windows_words(narrow(GetCommandLineW()));
  if (words.empty()) words.push_back(current_executable().string());
  return words;
}

Path current_executable() { return module_file(nullptr); }

std::optional<Path> home_folder() { return variable("USERPROFILE"); }

Path user_folder(UserFolder kind) {
  std::optional<Path> local = variable("LOCALAPPDATA");
  if (const std::optional<Path> home = home_folder(); !local && home) local = *home / "AppData" / "Local";
  if (!local)
    throw Error("this user has no home folder", "set CUKIT_HOME to a folder that cukit may write to");
  return kind == UserFolder::Cache ? *local / "cukit" / "cache" : *local / "cukit";
}

unsigned usable_processors() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  // A mask covers one group of at most 64 processors.
  const unsigned count = allowed == present ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)
                                            : static_cast<unsigned>(std::popcount(allowed));
  return std::max(count, 1U);
}

}  // namespace cukit::os
