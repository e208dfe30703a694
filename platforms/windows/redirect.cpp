#include "os/redirect.hpp"

namespace cukit::os {

std::string_view redirect_library() { return {}; }

}  // namespace cukit::os
