#pragma once

#include <map>

#include "base/version.hpp"
#include "setup/python/python_environment.hpp"

// What a Python's packages ask of CUDA, read from the names of their records: config/python.toml.
namespace cukit {

struct PythonFolders {
  Path site_packages;
  Path scripts;
  std::optional<Path> environment;  // nothing for a system's Python
};

// Asks the Python; a folder stands for that environment's. Throws an Error when it cannot answer.
PythonFolders folders_of_python(const Path& python);

struct CudaPackages {
  Strings titles;  // "CuPy"; empty when no package uses CUDA
  Version cuda;    // 12, 12.8, or empty for any
  Strings components;
  std::map<std::string, Strings> components_by_module;
  Strings variables;  // that name the toolkit's folder, beside the usual ones
};

CudaPackages cuda_packages_in(const PythonFolders& python);

}  // namespace cukit
