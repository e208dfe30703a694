#include "compat/diagnose.hpp"

#include "base/facts.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "detect/architectures.hpp"
#include "detect/names.hpp"

namespace cukit {
namespace {

struct Diagnosis {
  std::string id;
  Strings match;
  Strings unless;
  Strings also;
  Captures when;
  Strings causes;
  Strings fixes;
  Strings hides;
  bool weak = false;
};

struct Diagnoses {
  Strings cuda_version;
  std::vector<Diagnosis> rows;
};

Diagnosis diagnosis_from(const TomlReader& row) {
  row.allow_only({"id", "match", "unless", "also", "when", "cause", "fix", "weak", "hides"});
  for (const char* key : {"match", "cause", "fix"}) {
    if (row.texts(key).empty())
      throw row.error_at(key, formatted("`{}` is missing", key), "add it to that row");
  }
  for (const std::string& pattern : row.texts("match")) {
    if (!LogText::is_pattern(pattern)) {
      throw row.error_at("match", "a pattern must start with ASCII text, before any * or {name}");
    }
  }
  Diagnosis diagnosis{.id = row.required_text("id"),
                      .match = row.texts("match"),
                      .unless = row.texts("unless"),
                      .also = row.texts("also"),
                      .causes = row.texts("cause"),
                      .fixes = row.texts("fix"),
                      .hides = row.texts("hides"),
                      .weak = row.boolean("weak").value_or(false)};
  if (const std::optional<TomlReader> when = row.table("when")) {
    for (const std::string& name : when->keys()) diagnosis.when[name] = when->required_text(name);
  }
  return diagnosis;
}

Diagnoses load_diagnoses() {
  const toml::table facts = load_facts("diagnoses");
  const TomlReader reader(facts);
  reader.allow_only({"cuda_version", "diagnosis"});
  Diagnoses diagnoses{.cuda_version = reader.texts("cuda_version")};
  for (const TomlReader& row : reader.tables("diagnosis")) diagnoses.rows.push_back(diagnosis_from(row));
  return diagnoses;
}

std::optional<Version> version_named(const Captures& values, std::string_view name) {
  const auto value = values.find(name);
  return value == values.end() ? std::nullopt : Version::parse(value->second);
}

// "Unsupported gpu architecture" has the same words for too old and too new.
void derive_architecture(Captures& values) {
  const std::string written = values.at("arch");
  values["arch_state"] = "unknown";
  const int architecture = parse_architecture(written).value_or(0);
  auto range = releases_targeting(architecture);
  if (!range) return;
  // The suffixes came later than some of the architectures that take them.
  if (written.ends_with('a')) range->first = std::max(range->first, Version{12, 0});
  if (written.ends_with('f')) range->first = std::max(range->first, Version{12, 9});
  const std::optional<Version> cuda = version_named(values, "cuda");
  const bool still_supported = std::ranges::none_of(known_releases(), [&](const Release& release) {
    return release.cuda > range->second && !release.architectures.empty();
  });
  values["arch_state"] = still_supported || (cuda && *cuda < range->first) ? "new" : "dropped";
  values["arch_first"] = range->first.string();
  values["arch_last"] = range->second.string();
}

Captures with_derived(Captures values, const Captures& known) {
  if (const auto limit = version_named(values, "clang_limit"); limit && limit->size() == 1) {
    values.emplace("max_clang", std::to_string(limit->part(0) - 1));
  }
  values.insert(known.begin(), known.end());
  if (values.contains("arch")) derive_architecture(values);
  for (const std::string name : {"ptx", "known_ptx"}) {
    const std::optional<Version> ptx = version_named(values, name);
    if (const auto cuda = ptx ? release_writing_ptx(*ptx) : std::nullopt)
      values[name + "_cuda"] = cuda->string();
  }
  if (const std::optional<Release> release = release_of(version_named(values, "cuda").value_or(Version()))) {
    if (!release->max_gcc.empty()) values.emplace("max_gcc", release->max_gcc.string());
    if (!release->max_clang.empty()) values.emplace("max_clang", release->max_clang.string());
  }
  return values;
}

std::string first_complete(const Strings& templates, const Captures& values) {
  std::string text;
  for (const std::string& candidate : templates) {
    text = candidate;
    for (const auto& [name, value] : values) text = replace_all(text, "{" + name + "}", value);
    if (!contains(text, "{")) break;
  }
  return text;
}

bool holds_any(const LogText& text, const Strings& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return text.find(pattern).has_value(); });
}

std::optional<Finding> finding_for(const Diagnosis& row, const LogText& text, const Captures& known) {
  Captures values;
  const auto counts = [&](const LogText::Match& match) {
    values = with_derived(match.captures, known);
    return std::ranges::includes(values, row.when) && !holds_any(LogText(match.line), row.unless);
  };
  for (const std::string& pattern : row.match) {
    const std::optional<LogText::Match> match = text.find(pattern, counts);
    if (!match) continue;
    if (!row.also.empty() && !holds_any(text, row.also)) break;
    return Finding{row.id, first_complete(row.causes, values), first_complete(row.fixes, values),
                   match->line};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> diagnose(std::string_view log, const Captures& known) {
  static const Diagnoses kDiagnoses = load_diagnoses();
  const LogText text(log);
  Captures context = known;
  for (const std::string& pattern : kDiagnoses.cuda_version) {
    const auto is_release = [](const LogText::Match& match) {
      return version_named(match.captures, "cuda").value_or(Version()).size() >= 2;
    };
    if (context.contains("cuda")) break;
    if (auto match = text.find(pattern, is_release)) context.merge(match->captures);
  }

  std::vector<Finding> findings;
  Strings settled;
  for (const bool weak : {false, true}) {
    for (const Diagnosis& row : kDiagnoses.rows) {
      if (row.weak != weak || has(settled, row.id)) continue;
      if (std::optional<Finding> finding = finding_for(row, text, context)) {
        findings.push_back(*std::move(finding));
        settled.push_back(row.id);
        append(settled, row.hides);
      }
    }
    if (!findings.empty()) break;
  }
  return findings;
}

}  // namespace cukit
