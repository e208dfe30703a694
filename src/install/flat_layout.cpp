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

// A toolkit with targets/ has NVIDIA's own stubs there.
bool lacks_stub(const Path& tree, const DriverLibrary& library, const char* header) {
  return !is_file(tree / "lib/stubs" / library.file) && !is_folder(tree / "targets") &&
         is_file(tree / "include" / header);
}

bool lacks_driver_stubs(const Path& tree) {
  return lacks_stub(tree, kCudaDriver, "cuda.h") || lacks_stub(tree, kNvmlDriver, "nvml.h");
}

void write_stub(const Path& tree, const DriverLibrary& library, const Strings& headers,
                std::set<std::string> symbols, std::string_view processor) {
  if (!lacks_stub(tree, library, headers.front().c_str())) return;
  for (const std::string& name : headers) {
    if (const auto header = read_file_if_present(tree / "include" / name))
      symbols.merge(driver_symbols_in(*header, library));
  }
  write_file_atomically(tree / "lib/stubs" / library.file, driver_stub(library, symbols, processor));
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
  // The stubs come last, since they are the sign that all this was done.
  write_stub(tree, kNvmlDriver, {"nvml.h"}, {}, processor);
  // The profiler's header comes with a component that may be added later.
  write_stub(tree, kCudaDriver, {"cuda.h", "cudaEGL.h", "cudaGL.h", "cudaVDPAU.h"},
             {"cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"}, processor);
}

bool migrate_flat_layout(const Path& tree) {
  if (os::is_windows() || !lacks_driver_stubs(tree)) return true;
  try {
    const std::unique_ptr<Lease> lock = Lease::take_alone(tree / ".repair.lock");
    complete_flat_layout(tree, os::platform().processor);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace cukit
