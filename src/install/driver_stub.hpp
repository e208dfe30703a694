#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

// NVIDIA's wheels lack stubs/libcuda.so and stubs/libnvidia-ml.so, which a link needs on a machine with no
// driver. cukit writes the files itself, because a toolkit may be installed before any host compiler is.
namespace cukit {

struct DriverLibrary {
  std::string_view file;    // as the linker looks for it
  std::string_view prefix;  // of its functions
  std::string_view mark;    // the macro before each function's name in its headers
  std::uint16_t answer;     // the error code that says that there is no driver
};

inline constexpr DriverLibrary kCudaDriver = {"libcuda.so", "cu", "CUDAAPI", 34};
inline constexpr DriverLibrary kNvmlDriver = {"libnvidia-ml.so", "nvml", "DECLDIR", 9};

// Returns the symbols that a header such as cuda.h may ask of the library, in all their versions.
std::set<std::string> driver_symbols_in(std::string_view header, const DriverLibrary& library);

// Returns an ELF file that stands for the library, and whose every function returns its `answer`. The
// processor is "x86_64" or "aarch64".
std::string driver_stub(const DriverLibrary& library, const std::set<std::string>& symbols,
                        std::string_view processor);

}  // namespace cukit
