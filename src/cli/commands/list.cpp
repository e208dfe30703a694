#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/install_prompts.hpp"
#include "cli/json_output.hpp"
#include "install/components.hpp"
#include "install/moves.hpp"
#include "install/uses.hpp"
#include "upkeep/disk_usage.hpp"

namespace cukit::cli {
namespace {

std::string when_used(const std::optional<Use>& use) {
  if (!use) return "no use recorded";
  const auto days = std::chrono::duration_cast<std::chrono::days>(use->age).count();
  return days < 1 ? "used today" : formatted("used {} {} ago", days, days == 1 ? "day" : "days");
}

Json unix_time_of(const std::optional<Use>& use) {
  if (!use) return {};
  const auto time = std::chrono::system_clock::now().time_since_epoch() - use->age;
  return std::chrono::duration_cast<std::chrono::seconds>(time).count();
}

void list_store(bool as_json) {
  Json objects = Json::array();
  std::vector<Strings> rows;
  for (const Installed& installed :
       list_installed([](std::string_view why) { print_note(formatted("skipped {}", why)); })) {
    const InstallPlan& plan = installed.plan;
    if (const std::optional<Path> earlier = moved_from(installed.folder)) {
      print_note(formatted("{} was moved from {}; {} can repair it with `cukit install {}`", installed.id(),
                           *earlier, installed.is_shared() ? "its owner" : "you", plan.id()));
    }
    const std::uint64_t bytes = disk_usage(installed.folder);
    const std::optional<Use> use = last_use(installed.folder);
    objects.push_back({{"id", installed.id()},
                       {"tool", tool_name(plan.tool)},
                       {"version", plan.version.string()},
                       {"source", source_name(plan.source)},
                       {"components", plan.components},
                       {"target", plan.target.empty() ? Json() : Json(plan.target)},
                       {"path", installed.folder.string()},
                       {"shared", installed.is_shared()},
                       {"bytes", bytes},
                       {"last_used", unix_time_of(use)}});
    rows.push_back({installed.id(), std::string(source_name(plan.source)), installed.folder.string(),
                    join(plan.components, ","), readable_size(bytes), when_used(use)});
  }
  if (as_json) {
    print_json({{"installed", objects}});
  } else if (rows.empty()) {
    print_note(
        "cukit has installed nothing. `cukit list --available` shows what it can, and `cukit detect` what "
        "else is here.");
  } else {
    print_line(aligned_table(rows));
  }
}

void list_offers(const Arguments& arguments) {
  const std::vector<Offer> offers =
      list_available(source_choice(arguments), arguments.value("--platform").value_or(""), print_note);
  Json objects = Json::array();
  std::vector<Strings> rows;
  for (const Offer& offer : offers) {
    Strings versions;
    for (const Version& version : offer.versions) {
      versions.push_back(version.string());
      objects.push_back({{"tool", tool_name(offer.tool)},
                         {"version", version.string()},
                         {"source", source_name(offer.source)}});
    }
    rows.push_back(
        {std::string(tool_name(offer.tool)), std::string(source_name(offer.source)), join(versions, " ")});
  }
  Json components = Json::array();
  std::vector<Strings> component_rows;
  for (const Component& component : known_components()) {
    components.push_back({{"name", component.name}, {"summary", component.summary}});
    component_rows.push_back({component.name, component.summary});
  }
  if (arguments.has("--json")) {
    print_json({{"available", objects}, {"components", components}});
  } else {
    print_line(formatted("{}\n\nComponents, for --with:\n{}", aligned_table(rows),
                         aligned_table(component_rows, "  ")));
  }
}

int run_list(const Arguments& arguments) {
  if (arguments.has("--available")) {
    list_offers(arguments);
  } else {
    list_store(arguments.has("--json"));
  }
  return 0;
}

Command describe_list() {
  std::vector<Option> options = {{"--available", "", "list what the sources offer instead"}, json_option()};
  append(options, source_options());
  return {
      .name = "list",
      .topic = Topic::Install,
      .summary = "List the toolkits and compilers that cukit has installed",
      .example = "cukit list --available",
      .options = std::move(options),
      .run = run_list,
  };
}

const Registration kListCommand(describe_list);

}  // namespace
}  // namespace cukit::cli
