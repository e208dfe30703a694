#include "exec/build.hpp"

#include "base/base64.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "exec/compiler_wrappers.hpp"
#include "exec/fixed_paths.hpp"
#include "os/redirect.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr const char* kBuildVariable = "_CUKIT_BUILD";
// CMake's toolchain file runs this program when it may install.
constexpr const char* kInstallerVariable = "_CUKIT_INSTALLER";

struct OuterBuild {
  std::optional<Build> build;
  os::EnvironmentChanges variables;
};

OuterBuild& outer_build() {
  static OuterBuild outer;
  return outer;
}

// Makefiles and scripts copy the environment about, so the value is one line without spaces or quotes.
std::string encoded(const Build& build) {
  const auto flag = [](bool is_on) { return is_on ? "1" : "0"; };
  return base64_encoded(join({build.id, build.journal.string(), build.cuda_home.string(), flag(build.repairs),
                              flag(build.may_install), flag(build.may_change_release), build.folder_release,
                              flag(build.includes_fixed_path), join(build.added_architectures, ","), "."},
                             "\n"));
}

std::optional<Build> decoded_build(const std::string& value) {
  const std::string text = base64_decoded(value);
  const std::vector<std::string_view> fields = lines_of(text);
  if (fields.size() != 10) return std::nullopt;
  return Build{std::string(fields[0]), fields[1],        fields[2],
               fields[3] == "1",       fields[4] == "1", fields[5] == "1",
               std::string(fields[6]), fields[7] == "1", split(fields[8], ",")};
}

void replace_variable(const std::string& name, const std::string& value) {
  const std::optional<std::string> present = os::variable(name);
  if (present.value_or("") == value) return;
  outer_build().variables[name] = present;
  // The redirecting library would take the absence of its variable for a cleared environment.
  const bool unsets = value.empty() && name != os::kRedirectVariable;
  os::set_variable(name, unsets ? std::nullopt : std::optional(value));
}

void remove_entries(const std::string& name, std::string_view separators, bool (*is_ours)(const Path&)) {
  Strings entries = split(os::variable(name).value_or(""), separators);
  if (std::erase_if(entries, is_ours) > 0) replace_variable(name, join(entries, ":"));
}

}  // namespace

bool repairs_are_on() { return !switch_is_off("CUKIT_REPAIR") && !switch_is_on("CUKIT_PLAIN"); }

os::EnvironmentChanges variables_of(const Build& build) {
  return {{kBuildVariable, encoded(build)},
          {kInstallerVariable,
           build.may_install ? std::optional(os::current_executable().string()) : std::nullopt}};
}

void find_build_above() {
  if (os::variable(kBuildVariable)) return;
  for (const auto& [name, value] : os::variables_of_ancestor_with(kBuildVariable)) {
    const bool is_cukits = starts_with_any(name, {"CUKIT_", "XDG_", kBuildVariable}) || name == "HOME";
    if (is_cukits && !os::variable(name)) os::set_variable(name, value);
  }
}

void step_out_of_build() {
  if (const std::optional<std::string> value = os::variable(kBuildVariable))
    outer_build().build = decoded_build(*value);
  for (const char* name : {kBuildVariable, kInstallerVariable, os::kRedirectVariable})
    replace_variable(name, "");
  if (os::is_windows()) return;
  remove_entries("PATH", ":", is_wrapper_folder);
  remove_entries("LD_PRELOAD", ": ", is_redirect_library);
}

const std::optional<Build>& current_build() { return outer_build().build; }

const os::EnvironmentChanges& variables_to_rejoin_build() { return outer_build().variables; }

}  // namespace cukit
