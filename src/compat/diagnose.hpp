#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/diagnosis_table.hpp"

namespace cukit {

struct SourceLine {
  std::string file;  // as the log names it
  std::int64_t line = 0;
};

struct Finding {
  std::string id;
  std::string cause;
  std::string fix;
  std::string evidence;  // the line of the log that shows it
  Captures needs;        // what would cure it, of the things that cukit can set up: {"cuda", ">=12.8"}
  std::optional<SourceLine> source_line;  // where the error is, if its message says
};

// A log, searched once for every pattern of a table. Both must outlive this.
class ScannedLog {
 public:
  ScannedLog(std::string_view log, const DiagnosisTable& table);

  // What the log says of the machine that it comes from, such as "cuda".
  Captures clues() const;

  // Adds values that follow from those of one match.
  using Derive = std::function<void(Captures& values)>;
  // The set-up faults, root cause first. An ordinary error in the user's code gives none.
  std::vector<Finding> findings(const Captures& known, const Derive& derive = {}) const;

 private:
  std::optional<Finding> finding_at(const Diagnosis& row, const PatternUse& use, const LogText::Match& match,
                                    const Captures& known, const Derive& derive) const;

  std::string_view log_;
  const DiagnosisTable& table_;
  std::vector<std::vector<LogText::Match>> matches_;
};

// The findings of one of cukit's own probes, by the rows about toolchains. Their fixes name what to install.
// `known` fills in what the log may not say.
std::vector<Finding> diagnose(std::string_view log, Captures known = {});

}  // namespace cukit
