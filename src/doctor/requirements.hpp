#pragma once

#include <set>

#include "doctor/binaries.hpp"

namespace cukit {

// The oldest driver that will do. The version is empty where cukit does not know that of so new a release.
struct DriverNeed {
  Version cuda;  // the release that it supports, as nvidia-smi shows
  Version version;
};

// What another machine must have to run some binaries. An empty version is not needed, or not known.
struct Requirements {
  DriverNeed driver;          // to load their cubins, or their PTX where they have no cubin
  DriverNeed driver_for_ptx;  // to compile all their PTX
  Version glibc;
  Version glibcxx;  // with the next, the symbol versions of libstdc++
  Version cxxabi;
  // Neither list has the libraries that are among the binaries, nor those of glibc and GCC.
  std::set<std::string> cuda_libraries;
  std::set<std::string> other_libraries;
  std::set<std::string> home_paths;  // where they look for libraries in this user's folders
};

Requirements requirements_of(const std::vector<Binary>& binaries);

}  // namespace cukit
