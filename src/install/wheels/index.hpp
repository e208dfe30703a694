#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "install/platform.hpp"

namespace cukit {

struct Wheel {
  std::string file;
  std::string version;
  std::string link;  // as the page has it
  std::string sha256;
  std::uint64_t size = 0;
  bool yanked = false;
};

// The wheels on a project's page, in JSON (PEP 691) or HTML (PEP 503).
std::vector<Wheel> parse_wheel_page(std::string_view page);
// The HTML form, with links to files beside the page.
std::string wheel_page_text(const std::vector<Wheel>& wheels);

bool wheel_fits(const Wheel& wheel, const InstallPlatform& platform);

// From a wheel's METADATA: the condition on the version of each project that it requires, for any extra.
std::map<std::string, std::string> wheel_requirements(std::string_view metadata);

}  // namespace cukit
