#pragma once

#include "compile/nvcc/listing.hpp"

namespace cukit {

// Takes the images that these GPUs would not load out of each fatbinary command, and then drops the commands
// that only served those. The others keep their arguments, so their outputs and __CUDA_ARCH_LIST__ are
// nvcc's. Relocatable code stays whole unless `prunes_links`, since a device link that lacks an input warns.
Listing with_only_code_for(const std::vector<int>& gpus, Listing listing, bool prunes_links);

}  // namespace cukit
