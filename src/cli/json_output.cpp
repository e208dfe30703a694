#include "cli/json_output.hpp"

#include "base/console.hpp"

namespace cukit::cli {

void print_json(const Json& fields) {
  Json document = {{"schema", 1}};
  document.update(fields);
  // File names need not be UTF-8.
  print_line(document.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace cukit::cli
