#pragma once

#include "base/error.hpp"
#include "base/version.hpp"
#include "compile/arguments/invocation.hpp"

// nvcc's options in Clang's words, by the rows of config/clang_options.toml.
namespace cukit {

struct HeaderMend {
  std::string header;
  std::string from;
  std::string to;
};

struct ClangFacts {
  int least_version = 0;
  std::string suggested;
  Strings always;
  Strings questions_for_nvcc;
  Strings c_headers;
  Strings toolkit_headers;
  Strings options_without_preamble;
  std::vector<HeaderMend> mends;
};

const ClangFacts& clang_facts();

// For each tool, all but the architecture and the files.
struct Translation {
  Strings host;
  Strings device;
  Strings ptxas;
  Strings fatbinary;
  bool relocatable = false;
};

// Throws an Error that names an option which cannot be honoured.
Translation translate_for_clang(const Invocation& invocation, const Version& clang);

Error clang_refusal(std::string_view what);

}  // namespace cukit
