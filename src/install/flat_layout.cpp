#include "install/flat_layout.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "install/archive/tree.hpp"
#include "install/driver_stub.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A toolkit with targets/ has NVIDIA's own stub there.
bool lacks_driver_stub(const Path& tree) {
  return !is_file(tree / "lib/stubs/libcuda.so") && !is_folder(tree / "targets") &&
         is_file(tree / "include/cuda.h");
}

void write_driver_stub(const Path& tree, std::string_view processor) {
  // Their header comes with a component that may be added later.
  std::set<std::string> symbols = {"cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"};
  for (const char* name : {"cuda.h", "cudaEGL.h", "cudaGL.h", "cudaVDPAU.h"}) {
    if (const auto header = read_file_if_present(tree / "include" / name))
      symbols.merge(driver_symbols_in(*header));
  }
  write_file_atomically(tree / "lib/stubs/libcuda.so", driver_stub(symbols, processor));
}

}  // namespace

void complete_flat_layout(const Path& tree, std::string_view processor) {
  offer_link(tree, {"lib64", "lib"});
  for (const Path& library : entries_of(tree / "lib")) {
    const std::string name = library.filename().string();
    const std::size_t suffix = name.find(".so.");
    if (suffix == std::string::npos || !is_file(library)) continue;
    // conda's headers bring a link to another build of the library, which may never come.
    const std::string link = "lib/" + name.substr(0, suffix) + ".so";
    if (!is_file(tree / link)) add_link(tree, {link, name}, "the install");
  }
  // nvlink loads nvvm/lib64/libnvvm.so for -dlto.
  if (is_file(tree / "lib/libnvvm.so")) offer_link(tree, {"nvvm/lib64/libnvvm.so", "../../lib/libnvvm.so"});
  // The stub comes last, since it is the sign that all this was done.
  if (lacks_driver_stub(tree)) write_driver_stub(tree, processor);
}

bool migrate_flat_layout(const Path& tree) {
  if (os::is_windows() || !lacks_driver_stub(tree)) return true;
  try {
    const std::unique_ptr<Lease> lock = Lease::take_alone(tree / ".repair.lock");
    complete_flat_layout(tree, os::platform().processor);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace cukit
