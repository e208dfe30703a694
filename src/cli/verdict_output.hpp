#pragma once

#include <string>
#include <vector>

#include "cli/json_output.hpp"
#include "compat/judge.hpp"

// Renderings of `cukit check`. The pairs come ordered by toolkit, `hosts_each` to a toolkit.
namespace cukit::cli {

Json json_of(const JudgedPair& pair);
std::string verdicts_as_text(const std::vector<JudgedPair>& pairs, std::size_t hosts_each);
std::string verdicts_as_markdown(const std::vector<JudgedPair>& pairs, std::size_t hosts_each);

}  // namespace cukit::cli
