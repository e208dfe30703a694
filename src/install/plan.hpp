#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/toml.hpp"
#include "install/tool.hpp"

namespace cukit {

enum class SourceKind { CondaForge, Pypi, Nvidia, Microsoft };

std::string_view source_name(SourceKind source);
// In the order in which they are tried.
Strings source_names();
// Throws a usage Error for an unknown name.
SourceKind source_named(std::string_view name);

// One archive.
struct Package {
  std::string name;
  std::string version;
  std::string path;  // relative to the source's address
  std::string sha256;
  std::uint64_t size = 0;  // 0 when the index does not say
  std::string licence;
  std::optional<SourceKind> source;  // for a component that the toolkit's own source lacked

  bool operator==(const Package&) const = default;
};

bool has_package(const std::vector<Package>& packages, std::string_view name);

// Throws an Error unless the fields, which come from an index or a lock file, are safe in paths and
// addresses.
void check_package(const Package& package);

struct InstallPlan {
  Tool tool = Tool::Cuda;
  Version version;
  SourceKind source = SourceKind::CondaForge;
  std::string platform;
  Strings components;  // sorted names
  std::vector<Package> packages;
  std::string target;  // as in ToolSpec

  // "cuda-12.4.1".
  std::string id() const;
  // Whether any package comes from another source.
  bool is_mixed() const;
  // Both take proper names, which may have versions: "cudnn@9.8".
  bool has_components(const Strings& wanted) const;
  void add_components(const Strings& added);
  // Returns the package that gives a component its version, or null.
  const Package* package_of(const std::string& component) const;
  // The C library that a compiler builds for.
  std::optional<Version> glibc() const;
  bool operator==(const InstallPlan&) const = default;
};

// Lock files and the store's receipts share one format. Reading refuses a newer one.
std::string plans_text(const std::vector<InstallPlan>& plans);
std::vector<InstallPlan> read_plans(const toml::table& file);

}  // namespace cukit
