#pragma once

#include <string_view>

namespace cukit {

// A build is many compiles, and needs a note only once. Returns false if one of this user's compiles has
// asked about the same text in the last ten minutes.
bool is_new_note(std::string_view text);

}  // namespace cukit
