#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/version.hpp"
#include "os/types.hpp"

namespace cukit {

// An optional part of CUDA: a row of config/components.toml.
struct Component {
  std::string name;  // as `--with` takes it
  std::string summary;
  Strings aliases;
  Strings headers;    // file names, or folders ending in /
  Strings libraries;  // for -l
  Strings needs;      // other components
  Strings conda_packages;
  Strings wheels;
  Strings redist_archives;
  std::optional<Version> in_compiler_until;   // earlier releases install it with nvcc
  std::optional<std::string> redist_product;  // for what NVIDIA releases apart from the toolkit
  Strings redist_programs;                    // for an archive with a layout of its own, which is kept apart
  Version version;                            // the one asked for; empty for any

  // A group, such as "all", only stands for the components that it needs.
  bool is_group() const { return conda_packages.empty() && wheels.empty() && redist_archives.empty(); }
};

const std::vector<Component>& known_components();

// The component that holds a header, named as in an #include. Nothing for any other header.
std::optional<Component> component_with_header(std::string_view header);

// The component that holds a library, named as after -l.
std::optional<Component> component_with_library(std::string_view library);

// A component is asked for by name or alias, in any letter case, and may have a version: "cudnn@9.8".

// Throws a usage Error that suggests the closest name, or says what is wrong with the version.
Component component_named(std::string_view request);

// The proper names of these components, with their versions, and of all that they need, sorted.
Strings with_needed_components(const Strings& requests);
// The same without the versions.
Strings component_names(const Strings& requests);

// The name of a component's wheel for a release of CUDA.
std::string wheel_project(const std::string& pattern, const Version& cuda);

// Those of the named components that a release has as packages of their own.
std::vector<Component> separate_components(const Strings& names, const Version& cuda);

}  // namespace cukit
