#pragma once

#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "detect/inventory.hpp"

namespace cukit {

// Identifies the candidates in parallel, and keeps the first of those that have the same identity.
template <typename T, typename Identify, typename Identity>
Search<T> examine(const Paths& candidates, Identify identify, Identity identity_of) {
  std::vector<std::optional<T>> identified(candidates.size());
  Strings problems(candidates.size());
  parallel_for(candidates.size(), job_limit(), [&](std::size_t index) {
    try {
      identified[index] = identify(candidates[index]);
    } catch (const Error& problem) {
      problems[index] = problem.what();
    }
  });

  Search<T> search;
  Strings seen;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    std::string identity = identified[index] ? identity_of(*identified[index]) : problems[index];
    if (has(seen, identity)) continue;
    seen.push_back(std::move(identity));
    if (identified[index]) {
      search.found.push_back(*std::move(identified[index]));
    } else {
      search.rejected.push_back({candidates[index], problems[index]});
    }
  }
  return search;
}

}  // namespace cukit
