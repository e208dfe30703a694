#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/hash.hpp"

namespace cukit {

// A slow answer, kept in the cache folder as a list of fields. The key holds all that the answer depends on.
class Memo {
 public:
  Memo(std::string_view kind, KeyBuilder key);

  // Nothing when it is absent, damaged or has fewer fields.
  std::optional<Strings> recall(std::size_t least_fields) const;
  // A disk that cannot be written is no error.
  void remember(const Strings& fields) const;
  // For a proof whose answer is yes or no. A trial that gives no answer runs again next time.
  std::optional<bool> recall_or_try(const std::function<std::optional<bool>()>& trial) const;

  const Path& file() const { return file_; }

 private:
  Path file_;
};

}  // namespace cukit
