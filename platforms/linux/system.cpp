#include "os/system.hpp"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit::os {
namespace {

// glibc reserves 64 MB of addresses for each thread that allocates, which soon exhausts a `ulimit -v`.
[[gnu::constructor]] void share_one_heap_under_a_limit() {
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

}  // namespace

const Platform& platform() {
  static const std::string kProcessor = [] {
    utsname names{};
    uname(&names);
    return std::string(names.machine);
  }();
  static const Platform kPlatform{Family::Linux, kProcessor, "", ":"};
  return kPlatform;
}

std::optional<std::string> glibc_version() { return gnu_get_libc_version(); }

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

Strings program_arguments(int argc, char** argv) { return {argv, argv + argc}; }

Path current_executable() {
  static const Path kProgram = [] {
    std::error_code no_proc;
    const Path program = fs::read_symlink("/proc/self/exe", no_proc);
    return no_proc ? fs::weakly_canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN))) : program;
  }();
  return kProgram;
}

std::optional<std::string> variable(std::string_view name) {
  const char* const value = std::getenv(std::string(name).c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

std::optional<Path> home_folder() {
  if (const std::optional<std::string> home = variable("HOME")) return *home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return found->pw_dir;
}

Path user_folder(UserFolder kind) {
  constexpr std::array<std::pair<const char*, const char*>, 3> kPlaces = {
      {{"XDG_CONFIG_HOME", ".config"}, {"XDG_DATA_HOME", ".local/share"}, {"XDG_CACHE_HOME", ".cache"}}};
  const auto& [name, under_home] = kPlaces.at(static_cast<std::size_t>(kind));
  if (const Path chosen = variable(name).value_or(""); chosen.is_absolute()) return chosen / "cukit";
  if (const std::optional<Path> home = home_folder()) return *home / under_home / "cukit";
  throw Error("this user has no home folder", "set CUKIT_HOME to a folder that cukit may write to");
}

}  // namespace cukit::os
