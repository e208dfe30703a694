#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace cukit {

// conda's order of versions: 1.1dev1 < 1.1a1 < 1.1 = 1.1.0 < 1.1.post1 < 1!0.1. It suits wheels too.
std::weak_ordering compare_package_versions(std::string_view left, std::string_view right);

// Whether a version meets a condition such as "12.4.*", ">=6,<13.0a0" or "1.2|1.4.*". Empty allows all.
bool version_meets(std::string_view version, std::string_view condition);

// A dependency as an index writes it: "libgcc >=12", "cuda-cudart 12.4.127 he02047a_2",
// "libgomp ==16.2.0=*_7".
struct MatchSpec {
  std::string name;
  std::string version;
  std::string build;

  static MatchSpec parse(std::string_view text);
  bool accepts(std::string_view candidate_version, std::string_view candidate_build) const;
  std::string string() const;
};

}  // namespace cukit
