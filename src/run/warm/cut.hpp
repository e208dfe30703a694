#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source_lines.hpp"

// Finds where to cut a preprocessed file into a head, which edits leave alone, and a tail.
namespace cukit {

// A file that is part-way through an #include at the cut.
struct OpenFile {
  std::string name;
  std::int64_t next_line = 0;

  bool operator==(const OpenFile&) const = default;
};

struct Cut {
  std::size_t offset = 0;
  std::vector<OpenFile> open_files;  // the main file first
};

// The places where a preprocessed text returns from an #include to the user's own files. The text must
// outlive it.
class Outline {
 public:
  explicit Outline(std::string_view text);

  // A short hash of the text up to each place, and then of all of it.
  const std::string& fingerprint() const { return fingerprint_; }
  // Cuts shortly before the first difference from the text that had that fingerprint. Where that would leave
  // less than half in the head, it assumes that the next edit will be near the end.
  std::optional<Cut> cut_for(std::string_view earlier_fingerprint) const;

 private:
  struct Place {
    std::size_t marker = 0;
    std::size_t depth = 0;
  };

  // The offset of the line after the place's marker.
  std::size_t offset_of(const Place& place) const;
  Cut cut_at(const Place& place) const;

  std::string_view text_;
  std::vector<LineMarker> markers_;
  std::vector<Place> places_;
  std::string fingerprint_;
};

}  // namespace cukit
