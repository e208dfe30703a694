#include "install/plan.hpp"

#include <array>

#include "base/text.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"

namespace cukit {
namespace {

constexpr std::array<std::string_view, 4> kSourceNames = {"conda-forge", "pypi", "nvidia", "microsoft"};
constexpr int kPlanFormat = 1;

// Laid out here so that keys keep an order that reads well, and diffs stay small.
constexpr std::string_view kPlanTable = R"(
[[install]]
tool = "{}"
version = "{}"
source = "{}"
platform = "{}"
components = [{}]
)";
constexpr std::string_view kPackageTable = R"(
[[install.package]]
name = "{}"
version = "{}"
path = "{}"
sha256 = "{}"
size = {}
licence = {}
)";

bool is_plain_name(std::string_view word) {
  return !word.empty() && !word.starts_with('.') &&
         lower_case(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._+-!") == std::string::npos;
}

// Places at its line the Error of a function that knows nothing of files.
template <typename Action>
auto at_plan_key(const TomlReader& row, std::string_view key, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw row.error_at(key, error.what(), "restore the file, or delete it and run `cukit lock`");
  }
}

Package read_plan_package(const TomlReader& row) {
  row.allow_only({"name", "version", "path", "sha256", "size", "licence", "source"});
  Package package{
      .name = row.required_text("name"),
      .version = row.required_text("version"),
      .path = row.required_text("path"),
      .sha256 = lower_case(row.required_text("sha256")),
      .size = static_cast<std::uint64_t>(std::max<std::int64_t>(row.integer("size").value_or(0), 0)),
      .licence = row.text("licence").value_or("")};
  if (const std::optional<std::string> source = row.text("source"))
    package.source = at_plan_key(row, "source", [&] { return source_named(*source); });
  at_plan_key(row, "path", [&] { check_package(package); });
  return package;
}

InstallPlan read_plan(const TomlReader& row) {
  row.allow_only({"tool", "version", "source", "platform", "components", "target", "package"});
  const std::string tool = row.required_text("tool");
  const std::string source = row.required_text("source");
  const std::string platform = row.required_text("platform");
  row.required_text("version");
  InstallPlan plan{.tool = at_plan_key(row, "tool", [&] { return parse_tool_spec(tool).tool; }),
                   .version = *row.version("version"),
                   .source = at_plan_key(row, "source", [&] { return source_named(source); }),
                   .platform = at_plan_key(row, "platform", [&] { return install_platform(platform).name; }),
                   .components = row.texts("components")};
  if (const std::optional<std::string> target = row.text("target"))
    plan.target = at_plan_key(row, "target", [&] { return install_platform(*target).name; });
  for (const TomlReader& package : row.tables("package")) plan.packages.push_back(read_plan_package(package));
  if (plan.packages.empty())
    throw row.error_at("package", plan.id() + " has no packages", "restore the file");
  return plan;
}

}  // namespace

std::string_view source_name(SourceKind source) { return kSourceNames.at(static_cast<std::size_t>(source)); }

Strings source_names() { return {kSourceNames.begin(), kSourceNames.end()}; }

SourceKind source_named(std::string_view name) {
  const auto found = std::ranges::find(kSourceNames, lower_case(trim(name)));
  if (found != kSourceNames.end()) return static_cast<SourceKind>(found - kSourceNames.begin());
  throw Error(formatted("there is no source `{}`", name), "name one of " + join(source_names(), ", "),
              ExitCode::Usage);
}

bool has_package(const std::vector<Package>& packages, std::string_view name) {
  return std::ranges::find(packages, name, &Package::name) != packages.end();
}

void check_package(const Package& package) {
  const Strings steps = split(package.path, "/");
  if (steps.empty() || join(steps, "/") != package.path || !std::ranges::all_of(steps, is_plain_name)) {
    throw Error(formatted("`{}` is not a plain relative path", package.path));
  }
  if (!is_plain_name(package.name) || !is_plain_name(package.version)) {
    throw Error(formatted("{} has no plain name and version", package.path));
  }
  if (package.sha256.size() != 64 ||
      package.sha256.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error(formatted("{} has no SHA-256 to be checked against", package.path),
                "use a mirror that gives hashes");
  }
}

std::string InstallPlan::id() const {
  return formatted("{}-{}{}", tool_name(tool), version, target_suffix(target));
}

std::optional<Version> InstallPlan::glibc() const {
  for (const Package& package : packages) {
    if (package.name.starts_with("sysroot_")) return Version::parse(package.version);
  }
  return std::nullopt;
}

bool InstallPlan::is_mixed() const {
  return std::ranges::any_of(packages, [](const Package& package) { return package.source.has_value(); });
}

bool InstallPlan::has_components(const Strings& wanted) const {
  return std::ranges::all_of(wanted, [&](const std::string& request) {
    if (!contains(request, "@")) return has(components, request);
    const Component component = component_named(request);
    const Package* const package = package_of(component.name);
    return has(components, component.name) && package != nullptr &&
           (package->version + ".").starts_with(component.version.string() + ".");
  });
}

void InstallPlan::add_components(const Strings& added) {
  for (const std::string& request : added) {
    if (const std::string name = request.substr(0, request.find('@')); !has(components, name))
      components.push_back(name);
  }
  std::ranges::sort(components);
}

const Package* InstallPlan::package_of(const std::string& component) const {
  const Component known = component_named(component);
  for (const Strings& names : {known.conda_packages, known.wheels, known.redist_archives}) {
    if (names.empty()) continue;
    for (const std::string& name : {names.front(), names.front() + "-cu{major}"}) {
      const auto found = std::ranges::find(packages, wheel_project(name, version), &Package::name);
      if (found != packages.end()) return &*found;
    }
  }
  return nullptr;
}

std::string plans_text(const std::vector<InstallPlan>& plans) {
  std::string text = formatted("# Written by cukit.\nformat = {}\n", kPlanFormat);
  for (const InstallPlan& plan : plans) {
    Strings components;
    for (const std::string& name : plan.components) components.push_back(toml_quoted(name));
    text += formatted(kPlanTable, tool_name(plan.tool), plan.version, source_name(plan.source), plan.platform,
                      join(components, ", "));
    if (!plan.target.empty()) text += formatted("target = \"{}\"\n", plan.target);
    for (const Package& package : plan.packages) {
      text += formatted(kPackageTable, package.name, package.version, package.path, package.sha256,
                        package.size, toml_quoted(package.licence));
      if (package.source) text += formatted("source = \"{}\"\n", source_name(*package.source));
    }
  }
  return text;
}

std::vector<InstallPlan> read_plans(const toml::table& file) {
  const TomlReader reader(file);
  const std::optional<std::int64_t> format = reader.integer("format");
  if (!format) throw reader.error_at("format", "`format` is missing", "restore the file, or delete it");
  if (*format > kPlanFormat)
    throw reader.error_at("format", "this file is for a newer cukit", "update cukit");
  std::vector<InstallPlan> plans;
  for (const TomlReader& row : reader.tables("install")) plans.push_back(read_plan(row));
  return plans;
}

}  // namespace cukit
