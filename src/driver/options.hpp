#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.hpp"

// config/nvcc_options.toml, which explains the fields.
namespace cukit {

enum class ValueShape { None, One, List };

struct NvccOption {
  std::string name;        // "--output-file"
  std::string short_name;  // "-o"
  ValueShape value = ValueShape::None;
  bool whole = false;
  Strings plain;
};

const std::vector<NvccOption>& nvcc_options();
// By either name; null if there is none.
const NvccOption* find_nvcc_option(std::string_view spelling);

struct HostOptionRules {
  Strings plain;
  Strings not_plain;
  Strings one_step;
  Strings line_numbers;
};

const HostOptionRules& host_option_rules();

bool starts_with_any(std::string_view word, const Strings& beginnings);
bool any_starts_with(const Strings& words, const Strings& beginnings);

}  // namespace cukit
