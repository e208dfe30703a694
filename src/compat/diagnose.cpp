#include "compat/diagnose.hpp"

#include <set>
#include <tuple>

#include "base/text.hpp"
#include "compat/log_facts.hpp"
#include "compat/offers.hpp"

namespace cukit {
namespace {

using Matches = std::vector<std::vector<LogText::Match>>;

// Nothing when the text names a value that is not known.
std::optional<std::string> filled_in(std::string_view text, const Captures& values) {
  std::string result;
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    const auto value = values.find(leading_identifier(text.substr(open + 1)));
    if (value == values.end() || close == std::string_view::npos) return std::nullopt;
    result += formatted("{}{}", text.substr(0, open), value->second);
    text.remove_prefix(close + 1);
  }
  return result + std::string(text);
}

std::string first_complete(const Strings& templates, const Captures& values) {
  for (const std::string& candidate : templates) {
    if (std::optional<std::string> text = filled_in(candidate, values)) return *std::move(text);
  }
  std::string text = templates.back();
  for (const auto& [name, value] : values) text = replace_all(text, "{" + name + "}", value);
  return text;
}

bool value_is(const Captures& values, const std::string& name, const std::string& written) {
  const auto value = values.find(name);
  if (value == values.end()) return written == "none";
  const std::optional<std::string> wanted = filled_in(written, values);
  if (!wanted || !starts_with_any(*wanted, {"<", ">"})) return wanted == "any" || wanted == value->second;
  const std::optional<Version> version = Version::parse(value->second);
  return version && within_bounds(*version, *wanted);
}

bool conditions_hold(const Conditions& conditions, const Matches& matches, const LogText::Match& match,
                     const Captures& values) {
  const auto in_log = [&](const PatternUse& use) { return !matches[use.index].empty(); };
  const LogText line(match.line);
  const auto in_line = [&](const std::string& pattern) { return line.find(pattern).has_value(); };
  return (conditions.also.empty() || std::ranges::any_of(conditions.also, in_log)) &&
         std::ranges::none_of(conditions.without, in_log) &&
         (conditions.line.empty() || std::ranges::any_of(conditions.line, in_line)) &&
         std::ranges::none_of(conditions.unless, in_line) &&
         std::ranges::all_of(conditions.when,
                             [&](const auto& test) { return value_is(values, test.first, test.second); });
}

// "k.cu:12:5: error" and "k.cu(12): error". CMake and Rust write "at FILE:LINE" on the line above the
// message.
std::optional<SourceLine> source_line_of(const LogText::Match& match, std::string_view log) {
  const std::string_view before = log.substr(0, match.offset);
  const std::string_view above = trim(before.substr(before.rfind('\n', before.size() - 2) + 1));
  const std::size_t at = above.rfind(" at ");
  const bool is_heading = at != std::string_view::npos && above.ends_with(':');
  const std::string_view text = is_heading ? above.substr(at + 4) : match.line;
  const std::size_t end = text.find_first_of(":(", 2);  // past a drive's letter
  const std::optional<std::int64_t> number =
      end == std::string_view::npos ? std::nullopt : parse_integer(leading_identifier(text.substr(end + 1)));
  if (!number || !contains(text.substr(0, end), ".")) return std::nullopt;
  return SourceLine{std::string(text.substr(0, end)), *number};
}

Finding finding_of(const Reading& reading, const LogText::Match& match, const Captures& values) {
  Finding finding{reading.id, first_complete(reading.causes, values), first_complete(reading.fixes, values),
                  match.evidence};
  for (const auto& [name, need] : reading.needs) {
    if (const std::optional<std::string> known = filled_in(need, values)) {
      finding.needs[name] = *known;
    } else if (name != "component") {
      // A need whose version the log does not give is met by whatever `cukit setup` chooses.
      finding.needs["profile"] = "any";
    }
  }
  return finding;
}

// Patterns ignore letter case, but blockIDx is a typing error and no news about blockIdx.
bool is_miswritten(std::string_view subject, const std::string& line) {
  const std::string_view name = leading_identifier(subject);
  return !contains(line, name) && contains(lower_case(line), lower_case(name));
}

// A row that applies to one line of the log.
struct RowMatch {
  const Diagnosis* row;
  const LogText::Match* match;
  Finding finding;

  // The user's rows, then the earliest error, then the match that reaches further into its line, since a
  // message gives its reason last, and then the one that spells out more.
  auto rank() const {
    return std::tuple(row->certainty, row->is_built_in, match->offset, ~match->reach, ~match->literal_length,
                      std::string_view(finding.id), std::string_view(finding.cause));
  }
};

// Nothing when the clue's lines disagree, as they do in a log that names two toolkits.
Captures values_of(const Clue& clue, const Matches& matches) {
  std::optional<Captures> agreed;
  for (const PatternUse& use : clue.match) {
    for (const LogText::Match& match : matches[use.index]) {
      Captures values = match.captures;
      if (!conditions_hold(clue.conditions, matches, match, values)) continue;
      if (values.contains("cuda")) {
        const Version cuda = Version::parse(values.at("cuda")).value_or(Version());
        if (cuda.size() < 2) continue;
        values["cuda"] = cuda.first(2).string();
      }
      for (const auto& [name, text] : clue.gives) values[name] = first_complete({text}, values);
      if (agreed && *agreed != values) return {};
      agreed = std::move(values);
    }
  }
  return agreed.value_or(Captures());
}

}  // namespace

ScannedLog::ScannedLog(std::string_view log, const DiagnosisTable& table)
    : log_(log), table_(table), matches_(LogText::find_all(log, table.patterns)) {}

Captures ScannedLog::clues() const {
  Captures values = {{"architectures", architectures_asked_in(log_)}};
  for (const Clue& clue : table_.clues) values.merge(values_of(clue, matches_));
  return values;
}

std::optional<Finding> ScannedLog::finding_at(const Diagnosis& row, const PatternUse& use,
                                              const LogText::Match& match, const Captures& known,
                                              const Derive& derive) const {
  constexpr std::size_t kLongestLines = 1000;
  if (is_miswritten(use.subject, match.line)) return std::nullopt;
  Captures values = match.captures;
  if (const auto subject = filled_in(use.subject, values); subject && !subject->empty())
    values["it"] = *subject;
  values.insert(known.begin(), known.end());
  const std::string_view rest = log_.substr(match.offset, kLongestLines);
  derive_from_names(values, use.phrase, rest.substr(0, rest.find('\n', rest.find('\n') + 1)));
  derive_from_releases(values);
  if (derive) derive(values);
  const auto applies = [&](const Reading& one) {
    return conditions_hold(one.conditions, matches_, match, values);
  };
  if (!applies(row.otherwise)) return std::nullopt;
  const auto special = std::ranges::find_if(row.cases, applies);
  const Reading& reading = special == row.cases.end() ? row.otherwise : *special;
  return reading.causes.empty() ? std::nullopt : std::optional(finding_of(reading, match, values));
}

std::vector<Finding> ScannedLog::findings(const Captures& known, const Derive& derive) const {
  std::vector<RowMatch> candidates;
  for (const Diagnosis& row : table_.rows) {
    for (const PatternUse& use : row.match) {
      for (const LogText::Match& match : matches_[use.index]) {
        if (std::optional<Finding> finding = finding_at(row, use, match, known, derive))
          candidates.push_back({&row, &match, *std::move(finding)});
      }
    }
  }
  std::ranges::sort(candidates, std::less(), &RowMatch::rank);
  std::set<std::string> hidden;
  for (const RowMatch& one : candidates) {
    if (one.row->certainty == candidates.front().row->certainty)
      hidden.insert(one.row->hides.begin(), one.row->hides.end());
  }
  std::vector<Finding> findings;
  std::set<std::size_t> lines_explained;
  for (RowMatch& one : candidates) {
    if (!findings.empty() && one.row->certainty != Certainty::Diagnosis) break;
    if (one.row->is_built_in && hidden.contains(one.finding.id)) continue;
    if (!lines_explained.insert(one.match->offset).second) continue;
    if (std::ranges::count(findings, one.finding.id, &Finding::id) > 0) continue;
    if (has(table_.cured_by_setup, one.finding.id)) one.finding.needs.emplace("profile", "any");
    one.finding.source_line = source_line_of(*one.match, log_);
    findings.push_back(std::move(one.finding));
  }
  return findings;
}

std::vector<Finding> diagnose(std::string_view log, Captures known) {
  static const DiagnosisTable kTable = load_diagnoses("diagnoses/toolchain/");
  const ScannedLog scanned(log, kTable);
  known.merge(scanned.clues());
  std::vector<Finding> findings = scanned.findings(known);
  for (Finding& finding : findings) {
    for (const auto& [tool, wanted] : finding.needs) {
      if (const auto cuda = tool == "cuda" ? toolkit_on_offer(wanted) : std::nullopt) {
        finding.fix += formatted(" (`cukit install cuda@{}`)", *cuda);
      } else if (compiler_on_offer(tool, wanted)) {
        finding.fix += formatted(" (`cukit install {}@{}`)", tool, wanted);
      }
    }
  }
  return findings;
}

}  // namespace cukit
