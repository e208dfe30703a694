#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/types.hpp"

namespace cukit {

using Captures = std::map<std::string, std::string, std::less<>>;

// One pattern, parsed. config/diagnoses.toml describes how patterns are written.
struct Pattern {
  enum class Kind { Text, TextAfterGap, Word, Number, FileName, WordEnd };
  struct Step {
    Kind kind = Kind::Text;
    std::string text;  // the text to find, or the name of the value to take
  };

  explicit Pattern(std::string_view written);
  // Every match starts with this text. A pattern without any matches nothing.
  const std::string& start() const { return steps.front().text; }

  std::vector<Step> steps;
  bool starts_line = false;
  bool ends_line = false;
};

// Holds what is the same in a log wherever it was printed: no colours, CI labels, white space, quotes or
// letters outside ASCII, and none of the source lines that compilers quote.
class LogText {
 public:
  // The log must outlive this.
  explicit LogText(std::string_view log);

  struct Match {
    Captures captures;
    std::string line;        // where the match starts, as the tool printed it
    std::string evidence;    // the same, cut down to the match's surroundings
    std::size_t offset = 0;  // of that line in the log; only find_all() sets it
    std::size_t reach = 0;   // where in that line the pattern's literal text ends
    std::size_t literal_length = 0;
  };

  // The first match that `accept` takes.
  std::optional<Match> find(std::string_view pattern,
                            const std::function<bool(const Match&)>& accept = {}) const;

  // For each pattern, its matches in the first hundred different lines. One pass serves all the patterns, and
  // it reads a megabyte at a time, so a log of any size needs little memory beyond its own.
  static std::vector<std::vector<Match>> find_all(std::string_view log, const std::vector<Pattern>& patterns);

 private:
  struct Line {
    std::size_t start;  // in letters_
    std::string_view printed;
  };
  using LineAt = std::vector<Line>::const_iterator;

  void add_line(std::string_view printed, std::string_view plain);
  void drop_quoted_line();
  LineAt line_at(std::size_t position) const;
  std::size_t end_of(LineAt line) const;
  std::size_t end_of_value(Pattern::Kind kind, std::size_t position) const;
  std::optional<Match> match_at(const Pattern& pattern, std::size_t position) const;
  Match described(Match match, std::size_t position) const;

  std::string letters_;
  std::string lower_letters_;
  std::vector<bool> starts_word_;
  std::vector<Line> lines_;
};

}  // namespace cukit
