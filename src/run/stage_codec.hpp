#pragma once

#include "cache/storage/entry.hpp"
#include "run/stage.hpp"

namespace cukit {

// Turns one stage into its key, and its outputs into an entry and back. Both leave out the scratch folder's
// name, and where the roots are.
class StageCodec {
 public:
  StageCodec(const Stage& stage, const Context& context, Path scratch);

  // `program` is the file that the stage's command names.
  Digest key(const Path& program) const;
  Digest exact_input() const { return input_digest(InputFilter::Everything); }
  // The folders that the stage's environment puts before the user's search paths.
  Paths own_search_folders() const;

  CacheEntry entry_for(Strings contents, const Printed& printed) const;
  // What the entry's files and messages reveal that they depend on.
  std::vector<Condition> conditions_of(const CacheEntry& entry) const;
  // Whether its input names one root by both its stand-in and its real path, which code might compare.
  bool names_a_root_both_ways() const;

  bool restore(const CacheEntry& entry) const;
  Printed printed_by(const CacheEntry& entry) const;

 private:
  std::vector<Condition> conditions_of_real_paths(const CacheEntry& entry) const;
  std::string stable_text(std::string text) const;
  Strings stable_arguments() const;
  std::string own_part(const std::string& variable) const;
  Digest input_digest(InputFilter filter) const;

  const Stage& stage_;
  const Context& context_;
  Path scratch_;
};

}  // namespace cukit
