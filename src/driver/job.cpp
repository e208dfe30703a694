#include "driver/job.hpp"

#include "base/text.hpp"
#include "driver/options.hpp"

namespace cukit {

Strings survey_arguments_for(const Strings& options) {
  Strings kept;
  for (std::size_t index = 0; index < options.size(); ++index) {
    const std::string& word = options[index];
    if (has(Strings{"-D", "-U", "-include", "-imacros"}, word)) {
      ++index;
    } else if (!starts_with_any(word, {"-D", "-U", "-W"})) {
      kept.push_back(word);
    }
  }
  return kept;
}

}  // namespace cukit
