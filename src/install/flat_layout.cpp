#include "install/flat_layout.hpp"

#include "base/files.hpp"
#include "install/archive/tree.hpp"

namespace cukit {

void complete_flat_layout(const Path& tree) {
  offer_link(tree, {"lib64", "lib"});
  for (const Path& library : entries_of(tree / "lib")) {
    const std::string name = library.filename().string();
    const std::size_t suffix = name.find(".so.");
    if (suffix != std::string::npos) offer_link(tree, {"lib/" + name.substr(0, suffix) + ".so", name});
  }
}

}  // namespace cukit
