#include "detect/names.hpp"

#include <array>

#include "base/text.hpp"

namespace cukit {
namespace {

struct FamilyNames {
  HostFamily family;
  std::string_view name;
  std::string_view program;
  std::string_view title;
};

constexpr std::array kFamilyNames = {FamilyNames{HostFamily::Gcc, "gcc", "g++", "GCC"},
                                     FamilyNames{HostFamily::Clang, "clang", "clang++", "Clang"},
                                     FamilyNames{HostFamily::Msvc, "msvc", "cl", "MSVC"},
                                     FamilyNames{HostFamily::Icc, "icc", "icpc", "Intel icpc"},
                                     FamilyNames{HostFamily::Icx, "icx", "icpx", "Intel icpx"}};

const FamilyNames& names_of(HostFamily family) {
  return *std::ranges::find(kFamilyNames, family, &FamilyNames::family);
}

struct StudioYear {
  int year;
  int first_msc_ver;
  int last_msc_ver;
};

constexpr std::array<StudioYear, 9> kStudioYears = {{{2008, 1500, 1500},
                                                     {2010, 1600, 1600},
                                                     {2012, 1700, 1700},
                                                     {2013, 1800, 1800},
                                                     {2015, 1900, 1900},
                                                     {2017, 1910, 1916},
                                                     {2019, 1920, 1929},
                                                     {2022, 1930, 1944},
                                                     {2026, 1950, 1959}}};

}  // namespace

std::string_view name_of(HostFamily family) { return names_of(family).name; }
std::string_view title_of(HostFamily family) { return names_of(family).title; }

std::string_view name_of(Layout layout) {
  constexpr std::array kNames = {"standard", "debian", "conda", "pip", "hpc-sdk", "store"};
  return kNames.at(static_cast<std::size_t>(layout));
}

std::optional<HostFamily> parse_family(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  for (const FamilyNames& names : kFamilyNames) {
    if (lower == names.name || lower == names.program) return names.family;
  }
  return std::nullopt;
}

std::string title_of(const Toolkit& toolkit) { return formatted("CUDA {}", toolkit.version.first(2)); }

std::string title_of(const HostCompiler& host) {
  return std::string(trim(formatted("{} {}", title_of(host.family), host.version)));
}

std::string sentence_of(const Rejected& candidate) {
  return contains(candidate.reason, candidate.path.parent_path().parent_path().string())
             ? candidate.reason
             : formatted("{}: {}", candidate.path, candidate.reason);
}

std::optional<std::pair<Version, Version>> msvc_versions_of_year(int year) {
  for (const auto& [its_year, first, last] : kStudioYears) {
    if (its_year != year) continue;
    return std::pair(Version{first / 100, first % 100}, Version{last / 100, last % 100});
  }
  return std::nullopt;
}

bool HostSpec::matches(const HostCompiler& host) const {
  if (host.family != family) return false;
  if (family == HostFamily::Msvc) {
    if (const auto range = msvc_versions_of_year(version.part(0))) {
      return range->first <= host.version && host.version.first(2) <= range->second;
    }
    // Toolset 14.NN holds compiler 19.NN.
    if (version.part(0) == 14)
      return host.version.matches(Version{19, version.part(1)}.first(version.size()));
  }
  return host.version.matches(version);
}

std::string HostSpec::string() const {
  return version.empty() ? std::string(name_of(family)) : formatted("{}@{}", name_of(family), version);
}

std::optional<HostSpec> parse_host_spec(std::string_view text) {
  const std::size_t at = text.find('@');
  const std::optional<HostFamily> family = parse_family(text.substr(0, at));
  if (!family) return std::nullopt;
  if (at == std::string_view::npos) return HostSpec{*family, {}};
  const std::optional<Version> version = Version::parse(trim(text.substr(at + 1)));
  return version ? std::optional(HostSpec{*family, *version}) : std::nullopt;
}

std::optional<Version> parse_cuda_spec(std::string_view text) {
  text = trim(text);
  if (lower_case(text).starts_with("cuda@")) text.remove_prefix(5);
  return Version::parse(text);
}

std::string pair_title(const Toolkit& toolkit, const HostCompiler& host) {
  return formatted("{} with {}", title_of(toolkit), title_of(host));
}

}  // namespace cukit
