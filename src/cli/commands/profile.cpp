#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/detect.hpp"
#include "os/system.hpp"
#include "profile/batch_import.hpp"
#include "profile/profile_folder.hpp"
#include "setup/active.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/cross_tools.hpp"
#include "setup/scope.hpp"

namespace cukit::cli {
namespace {

// What a listing says of one profile. It runs no probe, and one broken profile does not hide the rest.
struct ListedProfile {
  std::string tools;
  std::string problem;
};

ListedProfile listed_profile(const std::string& name) {
  try {
    const Profile profile = read_profile(profile_file(name));
    const std::string pair = pair_title(toolkit_at(profile.cuda), host_of(profile));
    const std::string target = cross_target_of(profile);
    return {.tools = pair + (target.empty() ? "" : ", for " + target) +
                     (profile.engine == Engine::Clang ? ", Clang engine" : "")};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

int run_profile_list(const Arguments& arguments) {
  const std::string in_use = os::variable("CUKIT_PROFILE").value_or(name_in_use());
  std::vector<Strings> rows;
  Json profiles = Json::array();
  for (const std::string& name : profile_names()) {
    const auto [tools, problem] = listed_profile(name);
    rows.push_back(
        {(name == in_use ? "* " : "  ") + name, problem.empty() ? tools : styled(problem, Style::Bad)});
    profiles.push_back({{"name", name},
                        {"file", profile_file(name).string()},
                        {"active", name == in_use},
                        {"problem", problem.empty() ? Json() : Json(problem)}});
  }
  if (arguments.has("--json")) {
    print_json({{"profiles", profiles}});
  } else if (rows.empty()) {
    print_note("There is no profile yet; `cukit setup` makes one.");
  } else {
    print_line(aligned_table(rows));
  }
  return 0;
}

int run_profile_show(const Arguments& arguments) {
  if (!arguments.operands.empty()) os::set_variable("CUKIT_PROFILE", arguments.operands.front());
  const ResolvedProfile resolved = active_profile(print_note);
  if (arguments.has("--json")) {
    print_json(profile_json(resolved));
  } else {
    print_profile(resolved);
  }
  return 0;
}

int run_profile_use(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  use_profile(name);
  print_note(formatted("Profile `{}` is now in use.", name));
  if (const auto other = os::variable("CUKIT_PROFILE"); other && *other != name) {
    print_note(formatted("In this shell CUKIT_PROFILE={} overrules it.", *other));
  }
  return 0;
}

int run_profile_remove(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const std::optional<Path> kept = remove_profile(name);
  print_note(formatted("Removed profile `{}`.", name));
  if (kept) print_note(formatted("You had edited it, so a copy is kept as {}", *kept));
  return 0;
}

void warn_of_imported_flags(const ResolvedProfile& adopted) {
  const Invocation flags = parse_invocation(adopted.profile.flags);
  for (const char* const option : {"--include-path", "--library-path"}) {
    for (const std::string& folder : flags.values(option)) {
      if (Path(folder).is_relative())
        print_note(formatted("the folder `{}` is relative, so it counts from wherever you compile", folder));
    }
  }
  try {
    checked_architectures(flags.values("--gpu-architecture"), adopted.toolchain);
  } catch (const Error& problem) {
    print_note(
        formatted("{}, so every compile will fail; correct `flags` in {}", problem.what(), adopted.file));
  }
}

int run_profile_import(const Arguments& arguments) {
  const ProfileScope scope = named_scope(arguments.value("--name").value_or("default"));
  const ImportedBatch imported = import_batch_file(arguments.operands.front());
  for (const std::string& note : imported.notes) print_note(note);
  const ScriptFlags flags = flags_of_script(imported.arguments);
  if (!flags.left_out.empty())
    print_note(
        formatted("`{}` belongs to one compile, so the profile leaves it out", join(flags.left_out, " ")));
  const bool forced = forces_compiler(flags.reusable);
  const Choice choice = choose_tools({.cuda = imported.nvcc.value_or("").string(),
                                      .host = imported.host.value_or("").string(),
                                      .allow_unsupported = forced || arguments.has("--allow-unsupported")},
                                     print_note);
  if (!choice.chosen) throw no_pair_error(choice);
  print_choice(choice);
  const ResolvedProfile adopted =
      adopt_profile(scope, profile_with_pair({.flags = flags.reusable}, *choice.chosen), print_note);
  print_profile(adopted);
  warn_of_imported_flags(adopted);
  print_how_to_use(scope.place.name);
  return 0;
}

Command describe_profile() {
  return {
      .name = "profile",
      .topic = Topic::SetUp,
      .summary = "List, show, switch, remove or import profiles",
      .example = "cukit profile list",
      .subcommands = {{.name = "list",
                       .summary = "List the profiles, with a star by the one in use",
                       .example = "cukit profile list",
                       .options = {json_option()},
                       .run = run_profile_list},
                      {.name = "show",
                       .summary = "Show a profile's tools and flags",
                       .example = "cukit profile show --json",
                       .operands = {"NAME", Count::AtMostOne, "the active profile unless named"},
                       .options = {json_option()},
                       .run = run_profile_show},
                      {.name = "use",
                       .summary = "Compile with this profile from now on",
                       .example = "cukit profile use ampere",
                       .operands = {"NAME", Count::One},
                       .run = run_profile_use},
                      {.name = "remove",
                       .summary = "Remove a profile; its tools stay",
                       .example = "cukit profile remove ampere",
                       .operands = {"NAME", Count::One},
                       .run = run_profile_remove},
                      {.name = "import",
                       .summary = "Make a profile from a hand-written nvccbat.bat",
                       .example = "cukit profile import nvccbat.bat --name legacy",
                       .operands = {"FILE", Count::One, "the batch file, which is read and never run"},
                       .options = {{"--name", "NAME", "the profile to write; `default` unless named"},
                                   allow_unsupported_option()},
                       .run = run_profile_import}},
  };
}

const Registration kProfileCommand(describe_profile);

}  // namespace
}  // namespace cukit::cli
