#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/arguments/options.hpp"
#include "os/types.hpp"

namespace cukit {

// One option with its value, or one input file.
struct Argument {
  const NvccOption* option = nullptr;  // null for an input, and for an option that is not in the table
  std::string value;                   // for those two, the word itself
  Strings words;                       // as it was written

  bool is_input() const { return option == nullptr && !value.starts_with('-'); }
  bool is_unknown() const { return option == nullptr && value.starts_with('-'); }
};

// An nvcc command line as nvcc understands it. Options are asked for by their long names.
struct Invocation {
  std::vector<Argument> arguments;  // options files are replaced by what they hold
  Paths options_files;
  Strings options_texts;  // of those files
  std::string problem;    // why it could not be read to its end; empty if it was

  bool has(std::string_view option) const;
  // The last, which is the one that nvcc uses.
  std::optional<std::string> value(std::string_view option) const;
  // One for each time that it was given.
  Strings values(std::string_view option) const;
  // Those of a list option, taken apart.
  Strings items(std::string_view option) const;
  Paths inputs() const;
  // The inputs that are compiled as CUDA.
  Paths cuda_sources() const;
  bool names_architecture() const;
  // Whether its output, such as PTX or a cubin, can hold only one architecture.
  bool takes_one_architecture() const;
  bool depends_on_gpu() const { return value("--gpu-architecture") == "native"; }
  // The program or folder of -ccbin, or else of NVCC_CCBIN.
  std::optional<std::string> host_compiler() const;
  Strings words() const;
};

// Reads the options files that the words name.
Invocation parse_invocation(const Strings& words);

// The same as nvcc would see them here: between those of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
Invocation whole_invocation(const Strings& words);

// The words of an options file or of those variables: quotes group, and a backslash escapes.
Strings split_options_text(std::string_view text);

// The items of a list option's value: nvcc splits at commas that are neither escaped nor in quotes.
Strings list_items(std::string_view value);

}  // namespace cukit
