#include "os/code_page.hpp"

namespace cukit::os {

std::string decoded(std::string_view printed, CodePage /*page*/) { return std::string(printed); }

std::string encoded(std::string_view text, CodePage /*page*/) { return std::string(text); }

}  // namespace cukit::os
