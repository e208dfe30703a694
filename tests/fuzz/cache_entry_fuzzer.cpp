#include <cstdint>

#include "cache/dependencies/dependencies.hpp"
#include "cache/output_files.hpp"
#include "cache/storage/manifest.hpp"

// What a remote cache may send.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const std::string frame = cukit::compressed({bytes});
  cukit::Manifest::decode(cukit::digest_of(""), bytes);
  cukit::Dependencies::decode(frame);
  cukit::decode_entry(frame);
  cukit::is_whole_output("a.o", bytes);
  return 0;
}
