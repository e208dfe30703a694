#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/version.hpp"

// Which part of CUDA, and which releases, have a name: config/names.txt, which scripts/generate-names writes.
namespace cukit {

enum class NameKind { Header, Library, Program, Identifier };

struct NameSource {
  std::string component;  // of config/components.toml; empty for the base toolkit
  // Major and minor, inclusive. An absent one means that no limit is known.
  std::optional<Version> first;
  std::optional<Version> last;
};

// A header is named as in an #include, and a library as in -lNAME; "cublas_static" is in "cublas-static".
// Of the base toolkit's identifiers, only those that a release added or removed are known. A member is
// written "cudaDeviceProp::clockRate", and "cuCtxCreate()" is that function with its earlier parameters.
std::optional<NameSource> source_of(NameKind kind, std::string_view name);

}  // namespace cukit
