#include "install/conda/match.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace cukit {
namespace {

// A run of digits or of letters. Numbers stay text, since they can be as long as a date and time.
struct VersionRun {
  enum class Rank { Dev, Word, Number, Post };

  Rank rank = Rank::Number;
  std::size_t digits = 0;
  std::string text;

  auto operator<=>(const VersionRun&) const = default;
};

using VersionPart = std::vector<VersionRun>;

VersionPart version_part(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  VersionPart runs;
  while (!text.empty()) {
    const bool is_number = contains(kDigits, text.substr(0, 1));
    std::string_view run =
        text.substr(0, is_number ? text.find_first_not_of(kDigits) : text.find_first_of(kDigits));
    text.remove_prefix(run.size());
    if (is_number) {
      while (run.starts_with('0')) run.remove_prefix(1);
      runs.push_back({VersionRun::Rank::Number, run.size(), std::string(run)});
      continue;
    }
    if (runs.empty()) runs.emplace_back();
    const std::string word = lower_case(run);
    const auto rank = word == "dev"    ? VersionRun::Rank::Dev
                      : word == "post" ? VersionRun::Rank::Post
                                       : VersionRun::Rank::Word;
    runs.push_back({rank, 0, word});
  }
  return runs;
}

// The epoch comes first.
std::vector<VersionPart> version_parts(std::string_view version) {
  const std::size_t bang = version.find('!');
  std::vector<VersionPart> parts = {
      version_part(bang == std::string_view::npos ? "0" : version.substr(0, bang))};
  for (const std::string& part : split(version.substr(bang + 1), "._-")) parts.push_back(version_part(part));
  return parts;
}

// Whatever one side lacks counts as zero.
std::weak_ordering compare_parts(std::vector<VersionPart> left, std::vector<VersionPart> right) {
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  for (std::size_t index = 0; index < left.size(); ++index) {
    left[index].resize(std::max(left[index].size(), right[index].size()));
    right[index].resize(left[index].size());
  }
  return left <=> right;
}

bool version_starts_with(std::string_view version, std::string_view start) {
  const std::vector<VersionPart> wanted = version_parts(start);
  std::vector<VersionPart> parts = version_parts(version.substr(0, version.find('+')));
  parts.resize(wanted.size());
  parts.back().resize(wanted.back().size());
  return std::is_eq(compare_parts(parts, wanted));
}

bool meets_one_condition(std::string_view version, std::string_view condition) {
  const std::string_view sign = condition.substr(0, condition.find_first_not_of("<>=!~"));
  std::string_view bound = trim(condition.substr(sign.size()));
  const bool starred = bound.ends_with('*');
  while (bound.ends_with('*') || bound.ends_with('.')) bound.remove_suffix(1);
  if (bound.empty()) return starred && sign != "!=";
  if (sign == "=" || (starred && (sign.empty() || sign == "=="))) return version_starts_with(version, bound);
  if (starred && sign == "!=") return !version_starts_with(version, bound);
  const std::weak_ordering order = compare_package_versions(version, bound);
  if (sign == "~=")
    return std::is_gteq(order) && version_starts_with(version, bound.substr(0, bound.rfind('.')));
  if (sign == "!=") return std::is_neq(order);
  if (std::is_eq(order)) return sign.empty() || sign.ends_with('=');
  return sign.starts_with(std::is_lt(order) ? '<' : '>');
}

bool build_matches(std::string_view build, std::string_view pattern) {
  if (!contains(pattern, "*")) return build == pattern;
  const std::string_view head = pattern.substr(0, pattern.find('*'));
  const std::string_view tail = pattern.substr(pattern.rfind('*') + 1);
  if (build.size() < head.size() + tail.size() || !build.starts_with(head) || !build.ends_with(tail))
    return false;
  build = build.substr(head.size(), build.size() - head.size() - tail.size());
  for (const std::string& piece :
       split(pattern.substr(head.size(), pattern.size() - head.size() - tail.size()), "*")) {
    const std::size_t found = build.find(piece);
    if (found == std::string_view::npos) return false;
    build.remove_prefix(found + piece.size());
  }
  return true;
}

}  // namespace

std::weak_ordering compare_package_versions(std::string_view left, std::string_view right) {
  const auto public_part = [](std::string_view version) { return version.substr(0, version.find('+')); };
  const auto local_part = [&](std::string_view version) {
    return version.substr(std::min(public_part(version).size() + 1, version.size()));
  };
  if (left == right) return std::weak_ordering::equivalent;
  const std::weak_ordering order =
      compare_parts(version_parts(public_part(left)), version_parts(public_part(right)));
  return std::is_neq(order)
             ? order
             : compare_parts(version_parts(local_part(left)), version_parts(local_part(right)));
}

bool version_meets(std::string_view version, std::string_view condition) {
  return condition.empty() || std::ranges::any_of(split(condition, "|"), [&](const std::string& alternative) {
           return std::ranges::all_of(split(alternative, ",()"), [&](const std::string& one) {
             return meets_one_condition(version, trim(one));
           });
         });
}

MatchSpec MatchSpec::parse(std::string_view text) {
  text = trim(text.substr(0, text.find('[')));
  MatchSpec spec{.name = std::string(text.substr(0, text.find_first_of(" <>=!~")))};
  // A space ends the version unless it follows or precedes a sign; so does an = that follows a number.
  constexpr std::string_view kSigns = "<>=!~,|";
  const std::string_view rest = trim(text.substr(spec.name.size()));
  for (std::size_t index = 0; index < rest.size(); ++index) {
    const bool after_sign =
        spec.version.empty() || kSigns.find(spec.version.back()) != std::string_view::npos;
    const bool before_sign = rest.find_first_of(kSigns, index + 1) == index + 1;
    if (!after_sign && (rest[index] == '=' || (rest[index] == ' ' && !before_sign))) {
      spec.build = trim(rest.substr(index + 1));
      break;
    }
    if (rest[index] != ' ') spec.version += rest[index];
  }
  return spec;
}

bool MatchSpec::accepts(std::string_view candidate_version, std::string_view candidate_build) const {
  return (build.empty() || build_matches(candidate_build, build)) &&
         version_meets(candidate_version, version);
}

std::string MatchSpec::string() const {
  return std::string(trim(formatted("{} {} {}", name, version, build)));
}

}  // namespace cukit
