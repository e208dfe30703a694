#pragma once

#include <optional>

#include "detect/inventory.hpp"

// `cukit build`: what the user asks for, worked out into nvcc's arguments.
namespace cukit {

enum class Emit { Ptx, Cubin, Fatbin, Object, Executable };

struct BuildRequest {
  Paths files;
  Emit emit = Emit::Executable;
  std::optional<Path> output;
  Strings nvcc_arguments;
};

// What the machine and the sources call for.
struct BuildNeeds {
  Strings architectures;  // used only if the request names none
  Strings libraries;      // as for -l
};

// Throws an Error for a file that is missing, and for an output that makes no sense.
void check_build_request(const BuildRequest& request);

// The source's name with the right ending, in the working folder.
Path usual_output(const Path& source, Emit emit);
// The named output, or else the usual one of the first file.
Path output_of(const BuildRequest& request);

Strings build_arguments(const BuildRequest& request, const BuildNeeds& needs, const Toolkit& toolkit);

// Native code for each GPU that the toolkit knows; for a newer one, the newest PTX that it can run.
// With no `known` architectures the toolkit is trusted to know them all.
Strings architectures_for(const std::vector<Gpu>& gpus, const std::vector<int>& known);

// A value for -Xlinker, which nvcc splits at commas, unescapes, and passes to a shell.
std::string linker_word(const std::string& word);

}  // namespace cukit
