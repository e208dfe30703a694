#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/profile_output.hpp"
#include "detect/detect.hpp"
#include "profile/profile_folder.hpp"
#include "setup/scope.hpp"

namespace cukit::cli {
namespace {

Path config_clang(const std::string& request) {
  for (const HostCompiler& host : select_hosts(request)) {
    if (host.family == HostFamily::Clang) return host.path;
  }
  throw Error(formatted("`{}` names no Clang on this machine", request),
              "see `cukit detect`, or run `cukit install clang`", ExitCode::NoToolchain);
}

int run_config(const Arguments& arguments) {
  const ProfileScope scope = named_scope(arguments.value("--name").value_or("default"));
  Profile profile = earlier_profile(scope);
  profile.architectures = requested_architectures(arguments).value_or(profile.architectures);
  if (const auto clang = arguments.value("--clang")) profile.clang = config_clang(*clang);
  if (const auto engine = arguments.value("--engine")) profile.engine = *engine_named(*engine);
  if (const auto split = arguments.value("--split")) profile.split = split_named(*split);

  const ToolRequest request{.cuda = arguments.value("--cuda").value_or(""),
                            .host = arguments.value("--host").value_or(""),
                            .architectures = profile.architectures,
                            .allow_unsupported = arguments.has("--allow-unsupported")};
  const bool keeps_tools = arguments.options.size() > (arguments.has("--name") ? 1U : 0U);
  Choice choice = choose_keeping(request, keeps_tools ? profile : Profile(), print_note);
  if (!choice.chosen && consents_to_force(choice)) choice.chosen = choice.forced;
  if (!choice.chosen) throw no_pair_error(choice);
  print_choice(choice);

  const bool was_named = keeps_tools && !profile.cuda.empty() && !profile.automatic;
  profile = profile_with_pair(profile, *choice.chosen);
  profile.automatic = request.cuda.empty() && request.host.empty() && !was_named;
  print_profile(adopt_profile(scope, profile, print_note));
  print_how_to_use(scope.place.name);
  if (const auto note = request.cuda.empty() ? std::nullopt : note_on_environment(scope.place.name))
    print_note(*note);
  return 0;
}

Command describe_config() {
  return {
      .name = "config",
      .topic = Topic::SetUp,
      .summary = "Write or change a profile, from the tools that are here",
      .example = "cukit config --name ampere --host gcc --arch sm_86",
      .options =
          {{"--name", "NAME", "the profile to write; `default` unless named"},
           {"--cuda", "V|PATH", "the toolkit: a version such as 12.4, its folder or its nvcc"},
           {"--host", "SPEC|PATH", "the host compiler: gcc@13, clang, msvc@2022, or a program"},
           {"--engine", "ENGINE", "what `build` and `run` compile with", {"nvcc", "clang"}},
           {"--clang", "SPEC|PATH", "the compiler of the Clang engine"},
           {"--split", "TOOLS", "what may spread one file over idle processors", {"off", "ptxas", "all"}},
           architectures_option(),
           allow_unsupported_option()},
      .run = run_config,
  };
}

const Registration kConfigCommand(describe_config);

}  // namespace
}  // namespace cukit::cli
