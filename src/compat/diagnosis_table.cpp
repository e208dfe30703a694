#include "compat/diagnosis_table.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

Captures values_under(const TomlReader& row, std::string_view key) {
  Captures values;
  if (const std::optional<TomlReader> table = row.table(key)) {
    for (const std::string& name : table->keys()) values[name] = table->required_text(name);
  }
  return values;
}

constexpr std::pair<const char*, Certainty> kRowKinds[] = {{"diagnosis", Certainty::Diagnosis},
                                                           {"symptom", Certainty::Symptom},
                                                           {"last_resort", Certainty::LastResort}};

class TableReader {
 public:
  void read(const toml::table& facts, bool is_built_in) {
    const TomlReader file(facts);
    file.allow_only({"cuda_version", "cured_by_setup", "phrases", "windows_words", "clue", "diagnosis",
                     "symptom", "last_resort"});
    append(table_.cured_by_setup, file.texts("cured_by_setup"));
    table_.windows_words.merge(values_under(file, "windows_words"));
    if (const std::optional<TomlReader> phrases = file.table("phrases")) {
      for (const std::string& name : phrases->keys()) phrases_[name] = phrases->texts(name);
    }
    for (const PatternUse& use : patterns_under(file, "cuda_version"))
      table_.clues.push_back({.match = {use}});
    for (const TomlReader& row : file.tables("clue")) {
      row.allow_only({"match", "line", "unless", "also", "without", "gives"});
      table_.clues.push_back({patterns_under(row, "match"), conditions_of(row), values_under(row, "gives")});
    }
    std::map<std::string, Diagnosis> first_with_id;
    for (const auto& [key, certainty] : kRowKinds) {
      for (const TomlReader& row : file.tables(key)) {
        Diagnosis& added = table_.rows.emplace_back(diagnosis_of(row, first_with_id));
        added.certainty = row.boolean("weak").value_or(false) ? Certainty::Symptom : certainty;
        added.is_built_in = is_built_in;
        first_with_id.emplace(added.otherwise.id, added);
      }
    }
  }

  DiagnosisTable take() { return std::move(table_); }

 private:
  // "<header> cuda.h" stands for each wording of the phrase `header`, with cuda.h in place of its %.
  std::vector<PatternUse> patterns_under(const TomlReader& row, std::string_view key) {
    std::vector<PatternUse> uses;
    for (const std::string& written : row.texts(key)) {
      const std::size_t close = written.starts_with('<') ? written.find('>') : std::string::npos;
      const auto phrase =
          close == std::string::npos ? phrases_.end() : phrases_.find(written.substr(1, close - 1));
      if (phrase == phrases_.end()) {
        uses.push_back({.index = index_of(written, row, key)});
        continue;
      }
      for (const std::string& subject : split(written.substr(close + 1), "|")) {
        for (const std::string& wording : phrase->second) {
          uses.push_back({index_of(replace_all(wording, "%", trim(subject)), row, key), phrase->first,
                          replace_all(trim(subject), "{}", "")});
        }
      }
    }
    return uses;
  }

  std::size_t index_of(const std::string& written, const TomlReader& row, std::string_view key) {
    const auto [entry, is_new] = indices_.emplace(written, table_.patterns.size());
    if (is_new && table_.patterns.emplace_back(written).start().empty()) {
      throw row.error_at(key, "a pattern must start with ASCII text, before any * or {name}");
    }
    return entry->second;
  }

  Conditions conditions_of(const TomlReader& row) {
    return {row.texts("line"), row.texts("unless"), patterns_under(row, "also"),
            patterns_under(row, "without"), values_under(row, "when")};
  }

  Reading reading_of(const TomlReader& row, const std::string& id) {
    if (row.texts("cause").empty() != row.texts("fix").empty())
      throw row.error_at("fix", "`cause` and `fix` go together", "add the missing one to that row");
    return {conditions_of(row), row.text("id").value_or(id), row.texts("cause"), row.texts("fix"),
            values_under(row, "needs")};
  }

  Diagnosis diagnosis_of(const TomlReader& row, const std::map<std::string, Diagnosis>& first_with_id) {
    Strings keys = {"id", "line", "unless", "also", "without", "when", "cause", "fix", "needs"};
    const std::string id = row.required_text("id");
    std::vector<Reading> cases;
    for (const TomlReader& one : row.tables("case")) {
      one.allow_only(keys);
      cases.push_back(reading_of(one, id));
    }
    append(keys, {"match", "case", "weak", "hides"});
    row.allow_only(keys);
    if (row.texts("match").empty()) throw row.error_at("match", "`match` is missing", "add it to that row");
    Diagnosis read{patterns_under(row, "match"), std::move(cases), reading_of(row, id), row.texts("hides")};
    if (!read.otherwise.causes.empty() || !read.cases.empty()) return read;
    const auto first = first_with_id.find(id);
    if (first == first_with_id.end()) throw row.error_at("cause", "`cause` is missing", "add it to that row");
    // The row is one more sign of a fault that already has its text.
    Diagnosis sign = first->second;
    sign.match = std::move(read.match);
    sign.otherwise.conditions = std::move(read.otherwise.conditions);
    return sign;
  }

  DiagnosisTable table_;
  std::map<std::string, Strings> phrases_;
  std::map<std::string, std::size_t> indices_;
};

}  // namespace

DiagnosisTable load_diagnoses(std::string_view folder) {
  TableReader reader;
  // The built-in half of this file has the phrases, and no rows.
  reader.read(load_facts("diagnoses"), false);
  for (const Path& own : entries_of(settings_folder() / "config")) {
    if (matches_glob(own.filename().string(), "diagnoses_*.toml")) reader.read(read_toml_file(own), false);
  }
  for (const std::string& name : embedded_files_under(folder))
    reader.read(parse_toml(embedded_file(name), "config/" + name), true);
  return reader.take();
}

}  // namespace cukit
