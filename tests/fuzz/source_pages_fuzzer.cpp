#include <cstdint>

#include "base/error.hpp"
#include "install/clients/conda.hpp"
#include "install/clients/conda_secrets.hpp"
#include "install/clients/python.hpp"
#include "install/microsoft/manifest.hpp"
#include "install/redist/manifest.hpp"
#include "install/wheels/index.hpp"
#include "net/address.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    cukit::shown_address(text);
    cukit::unmasked_address("https://me:*****@host/t/*****/channel", text);
    cukit::index_in_help(text);
    cukit::releases_in_listing(text);
    cukit::parse_conda_settings(text);
    cukit::IndexSettings settings;
    cukit::add_pip_settings(text, settings);
    cukit::wheel_requirements(text);
    if (size % 2 == 0) cukit::parse_wheel_page(text);
    if (size % 3 == 0) cukit::parse_studio_channel(text, "channel");
    if (size % 3 == 1) cukit::studio_toolsets(cukit::parse_studio_manifest(text, "manifest"));
    cukit::parse_redist_manifest(text, "manifest", "linux-x86_64", 12);
  } catch (const cukit::Error&) {
    return 0;  // a clear refusal
  }
  return 0;
}
