#pragma once

#include <nlohmann/json.hpp>

namespace cukit::cli {

using Json = nlohmann::ordered_json;

// Prints an object's fields on stdout, after "schema": 1.
void print_json(const Json& fields);

}  // namespace cukit::cli
