#include "install/platform.hpp"

#include "base/facts.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {

TomlReader source_facts(std::string_view table) {
  static const toml::table kFacts = load_facts("sources");
  return TomlReader(kFacts).table(table).value();
}

Strings platform_names() { return source_facts("platforms").keys(); }

InstallPlatform install_platform(std::string_view name) {
  const std::string wanted =
      name.empty() ? formatted("{}-{}", os::is_windows() ? "windows" : "linux", os::platform().processor)
                   : lower_case(name);
  const std::optional<TomlReader> row = source_facts("platforms").table(wanted);
  if (!row) {
    throw Error(formatted("cukit installs nothing for the platform `{}`", wanted),
                "the platforms are " + join(platform_names(), ", "), ExitCode::Usage);
  }
  return {.name = wanted,
          .conda_subdir = row->text("conda").value_or(""),
          .triple = row->text("triple").value_or(""),
          .cuda_target = row->text("cuda_target").value_or(""),
          .multiarch = row->text("multiarch").value_or(""),
          .wheel_tag = row->required_text("wheel"),
          .redist_key = row->required_text("redist")};
}

}  // namespace cukit
