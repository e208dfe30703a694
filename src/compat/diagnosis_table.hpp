#pragma once

#include <string>
#include <vector>

#include "compat/log_text.hpp"

// The rows of config/diagnoses/ and the user's own. config/diagnoses.toml describes each key.
namespace cukit {

// A pattern of the table, with the words that were put into its phrase.
struct PatternUse {
  std::size_t index = 0;  // in DiagnosisTable::patterns
  std::string phrase;
  std::string subject;
};

// What must hold for a row, or for one of its cases, to apply.
struct Conditions {
  Strings line;
  Strings unless;
  std::vector<PatternUse> also;
  std::vector<PatternUse> without;
  Captures when;
};

// One thing that a matched line can mean. A reading without a cause means that there is no set-up fault.
struct Reading {
  Conditions conditions;
  std::string id;
  Strings causes;
  Strings fixes;
  Captures needs;
};

// How well a row's line names the fault. Only the best kind that a log shows is reported.
enum class Certainty { Diagnosis, Symptom, LastResort };

struct Diagnosis {
  std::vector<PatternUse> match;
  std::vector<Reading> cases;
  Reading otherwise;  // its conditions are the whole row's
  Strings hides;
  Certainty certainty = Certainty::Diagnosis;
  bool is_built_in = true;
};

// Where a log gives away something about the machine that it comes from.
struct Clue {
  std::vector<PatternUse> match;
  Conditions conditions;
  Captures gives;
};

struct DiagnosisTable {
  std::vector<Pattern> patterns;
  std::vector<Clue> clues;
  std::vector<Diagnosis> rows;
  Strings cured_by_setup;  // ids
  Captures windows_words;  // by how the word starts on Linux
};

// The user's rows, and the built-in ones under a folder of config/, such as "diagnoses/".
DiagnosisTable load_diagnoses(std::string_view folder);

}  // namespace cukit
