#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "base/windows_words.hpp"
#include "profile/batch_reader.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (cukit::windows_words(cukit::windows_quoted(text)) != cukit::Strings{text}) std::abort();
  try {
    cukit::read_batch(text, "nvccbat.bat");
  } catch (const cukit::Error&) {
    return 0;  // a clear refusal
  }
  return 0;
}
