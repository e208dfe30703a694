#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "install/plan.hpp"

namespace cukit {

// The first of: the flag, the environment, settings.toml, what the user's conda or pip would use, the
// built-in address. Throws Unavailable when there is none.
std::string source_address(SourceKind source, const std::optional<std::string>& flag);

// conda-forge's address in the JSON that `conda config --show` or `mamba config list` prints.
std::optional<std::string> channel_in_conda_settings(std::string_view json);

// The index in the output of `pip config list`, or of `pip install --help`.
std::optional<std::string> index_in_pip_settings(std::string_view listing);
std::optional<std::string> index_in_pip_help(std::string_view help);

}  // namespace cukit
