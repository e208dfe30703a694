#include "install/tool.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "detect/names.hpp"
#include "install/platform.hpp"

namespace cukit {
namespace {

struct ToolNames {
  Tool tool;
  std::string_view name;
  std::string_view program;
};

constexpr std::array<ToolNames, 8> kToolNames = {{{Tool::Cuda, "cuda", "nvcc"},
                                                  {Tool::Gcc, "gcc", "g++"},
                                                  {Tool::Clang, "clang", "clang++"},
                                                  {Tool::Icx, "icx", "icpx"},
                                                  {Tool::Msvc, "msvc", "cl"},
                                                  {Tool::CMake, "cmake", "cmake"},
                                                  {Tool::Ninja, "ninja", "ninja"},
                                                  {Tool::Libpython, "libpython", "libpython"}}};

constexpr std::string_view kTargetMark = "-for-";

}  // namespace

bool is_build_aid(Tool tool) { return has(std::array{Tool::CMake, Tool::Ninja, Tool::Libpython}, tool); }

std::string_view tool_name(Tool tool) { return std::ranges::find(kToolNames, tool, &ToolNames::tool)->name; }

std::string_view tool_program(Tool tool) {
  return std::ranges::find(kToolNames, tool, &ToolNames::tool)->program;
}

std::optional<Tool> tool_named(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const ToolNames& names : kToolNames) {
    if (lower == names.name || lower == names.program) return names.tool;
  }
  return std::nullopt;
}

std::string target_suffix(std::string_view target) {
  return target.empty() ? "" : formatted("{}{}", kTargetMark, target);
}

std::string ToolSpec::string() const {
  return formatted("{}{}{}{}", tool_name(tool), version.empty() ? "" : "@", version, target_suffix(target));
}

bool ToolSpec::covers(const Version& release) const {
  if (tool != Tool::Msvc) return release.matches(version);
  return HostSpec{HostFamily::Msvc, version.first(2)}.matches(
      {.family = HostFamily::Msvc, .version = {19, release.part(1)}});
}

ToolSpec parse_tool_spec(std::string_view text) {
  text = trim(text);
  if (const std::size_t mark = text.find(kTargetMark); mark != std::string_view::npos) {
    ToolSpec spec = parse_tool_spec(text.substr(0, mark));
    spec.target = cross_target_named(text.substr(mark + kTargetMark.size()));
    if (spec.target.empty() || spec.tool == Tool::Cuda || spec.tool == Tool::Gcc) return spec;
    throw Error(formatted("cukit installs no {} for cross builds", tool_name(spec.tool)), "use gcc",
                ExitCode::Usage);
  }
  const std::size_t separator = text.find_first_of("@-=");
  const std::optional<Tool> tool = tool_named(text.substr(0, separator));
  if (!tool) {
    throw Error(formatted("`{}` is not something that cukit installs", text),
                "name cuda, gcc, clang, icx or msvc, as in `cuda@12.4`; libraries go after --with",
                ExitCode::Usage);
  }
  if (separator == std::string_view::npos) return {.tool = *tool};
  const std::optional<Version> version = Version::parse(text.substr(separator + 1));
  if (!version) {
    throw Error(formatted("`{}` has no valid version", text),
                formatted("write numbers and dots after `{}@`, or leave the version out", tool_name(*tool)),
                ExitCode::Usage);
  }
  return {*tool, *version};
}

}  // namespace cukit
