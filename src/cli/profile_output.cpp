#include "cli/profile_output.hpp"

#include "base/text.hpp"
#include "cli/inventory_json.hpp"
#include "detect/architectures.hpp"
#include "detect/names.hpp"
#include "os/system.hpp"
#include "profile/profile_folder.hpp"
#include "setup/active.hpp"
#include "setup/cross_tools.hpp"

namespace cukit::cli {

Option profile_option() { return {"--profile", "NAME", "the profile to use, by name or as a file"}; }

Option allow_unsupported_option() {
  return {"--allow-unsupported", "",
          "accept a compiler that works with the toolkit only when nvcc is forced"};
}

Option architectures_option() {
  return {"--arch", "LIST", "GPU architectures, such as sm_90, 8.6+PTX, h100 or all-major; or `none`"};
}

std::optional<Strings> requested_architectures(const Arguments& arguments) {
  if (!arguments.has("--arch")) return std::nullopt;
  Strings written = arguments.values("--arch");
  std::erase_if(written, [](const std::string& word) { return lower_case(word) == "none"; });
  return architecture_list(written);
}

ResolvedProfile requested_profile(const Arguments& arguments) {
  if (const auto name = arguments.value("--profile")) os::set_variable("CUKIT_PROFILE", name);
  return active_profile(print_note);
}

ResolvedProfile profile_for_shell(const Arguments& arguments) {
  if (const auto name = arguments.value("--profile")) os::set_variable("CUKIT_PROFILE", name);
  return profile_for_command({}, kept_choice(), {print_note});
}

bool consents_to_force(const Choice& choice) {
  return choice.forced &&
         confirm(formatted("NVIDIA does not support {}, but it passed the probe when forced. Use it?",
                           pair_title(choice.forced->toolkit, choice.forced->host)),
                 false);
}

void print_choice(const Choice& choice) {
  for (const std::string& sentence : choice.explanation) print_note(sentence);
  for (const std::string& warning : choice.warnings) print_warning(warning);
}

void print_profile(const ResolvedProfile& resolved) {
  const Toolchain& toolchain = resolved.toolchain;
  std::vector<Strings> rows = {
      {"toolkit", formatted("{} ({})", title_of(toolchain.toolkit), toolchain.toolkit.root)},
      {"host", formatted("{} ({})", title_of(toolchain.host), toolchain.host.path)},
      {"engine", std::string(engine_name(toolchain.engine))},
  };
  if (const std::string target = cross_target_of(toolchain.toolkit, toolchain.host); !target.empty())
    rows.push_back({"target", target});
  if (toolchain.clang) rows.push_back({"clang", toolchain.clang->string()});
  if (!toolchain.architectures.empty())
    rows.push_back({"architectures", join(toolchain.architectures, ", ")});
  if (!toolchain.flags.empty()) rows.push_back({"flags", join(toolchain.flags, " ")});
  if (toolchain.split) rows.push_back({"split", std::string(split_name(*toolchain.split))});
  if (forces_compiler(toolchain.flags)) {
    rows.push_back({"support", styled("unsupported by NVIDIA; forced with your consent", Style::Warning)});
  }
  rows.push_back({"file", resolved.file.string()});
  print_line(styled("Profile " + toolchain.profile_name, Style::Bold));
  print_line(aligned_table(rows, "  "));
}

void print_how_to_use(const std::string& name) {
  if (name != os::variable("CUKIT_PROFILE").value_or(name_in_use())) {
    print_note(formatted("To compile with it, run `cukit profile use {0}` or set CUKIT_PROFILE={0}.", name));
  }
}

Json profile_json(const ResolvedProfile& resolved) {
  const Toolchain& toolchain = resolved.toolchain;
  const std::string target = cross_target_of(toolchain.toolkit, toolchain.host);
  return {
      {"name", toolchain.profile_name},
      {"file", resolved.file.string()},
      {"toolkit", json_of(toolchain.toolkit)},
      {"host", json_of(toolchain.host)},
      {"target", target.empty() ? Json() : Json(target)},
      {"engine", engine_name(toolchain.engine)},
      {"clang", toolchain.clang ? Json(toolchain.clang->string()) : Json()},
      {"architectures", toolchain.architectures},
      {"flags", toolchain.flags},
      {"forced", forces_compiler(toolchain.flags)},
      {"split", toolchain.split ? Json(split_name(*toolchain.split)) : Json()},
  };
}

}  // namespace cukit::cli
