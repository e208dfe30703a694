#include <cstdint>

#include "base/error.hpp"
#include "install/conda/repodata.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    const cukit::ByteSource blocks = [&] {
      const std::string_view block = text.substr(0, 37);
      text.remove_prefix(block.size());
      return block;
    };
    cukit::scan_repodata(blocks, "index", [](std::string_view file, std::string_view record) {
      cukit::parse_conda_record(std::string(cukit::conda_name_of_file(file)), record);
    });
  } catch (const cukit::Error&) {
    return 0;  // a clear refusal
  }
  return 0;
}
