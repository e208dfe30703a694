#pragma once

#include <set>

#include "doctor/binaries.hpp"

namespace cukit {

// What another machine must have to run some binaries. An empty version is not needed, or not known.
struct Requirements {
  Version driver;          // the oldest that loads their cubins, or their PTX where they have no cubin
  Version driver_for_ptx;  // the oldest that compiles all their PTX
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
