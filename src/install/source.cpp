#include "install/source.hpp"

#include "install/conda/source.hpp"
#include "install/mirrors.hpp"
#include "install/redist/source.hpp"
#include "install/wheels/source.hpp"

namespace cukit {

bool source_serves(SourceKind kind, Tool tool, const InstallPlatform& platform) {
  return kind == SourceKind::CondaForge ? !platform.conda_subdir.empty() : tool == Tool::Cuda;
}

std::unique_ptr<Source> open_source(SourceKind kind, const std::optional<std::string>& mirror,
                                    const InstallPlatform& platform) {
  const std::string address = source_address(kind, mirror);
  if (kind == SourceKind::CondaForge) return conda_source(address, platform);
  return kind == SourceKind::Pypi ? wheel_source(address, platform) : redist_source(address, platform);
}

}  // namespace cukit
