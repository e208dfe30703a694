#include "install/redist/manifest.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace cukit {
namespace {

std::uint64_t redist_size(const nlohmann::json& size) {
  if (size.is_number_unsigned()) return size;
  return size.is_string() ? std::max<std::int64_t>(parse_integer(size.get<std::string>()).value_or(0), 0) : 0;
}

}  // namespace

std::map<std::string, Package> parse_redist_manifest(std::string_view json, const std::string& origin,
                                                     const std::string& platform, int cuda_major) {
  std::map<std::string, Package> archives;
  try {
    const auto manifest = nlohmann::json::parse(json).get<nlohmann::json::object_t>();
    for (const auto& [name, component] : manifest) {
      if (!component.contains(platform)) continue;
      const nlohmann::json& variants = component[platform];
      const nlohmann::json archive = variants.value(formatted("cuda{}", cuda_major), variants);
      if (!archive.contains("relative_path")) continue;
      std::string path = archive.at("relative_path");
      if (const std::size_t pool = path.find("../pool/");
          path.starts_with("../") && pool != std::string::npos)
        path.erase(0, pool + 3);
      archives[name] = {.name = name,
                        .version = component.at("version"),
                        .path = path,
                        .sha256 = lower_case(archive.value("sha256", "")),
                        .size = redist_size(archive.value("size", nlohmann::json())),
                        .licence = component.value("license", "")};
    }
  } catch (const nlohmann::json::exception& problem) {
    throw Error(formatted("{} is not one of NVIDIA's manifests: {}", origin, problem.what()),
                "check the mirror's address");
  }
  return archives;
}

std::vector<Version> releases_in_listing(std::string_view listing) {
  constexpr std::string_view kLead = "redistrib_";
  std::vector<Version> releases;
  for (std::size_t start = listing.find(kLead); start != std::string_view::npos;
       start = listing.find(kLead)) {
    listing.remove_prefix(start + kLead.size());
    const std::size_t end = listing.substr(0, 32).find(".json");
    if (end == std::string_view::npos) continue;
    if (const std::optional<Version> release = Version::parse(listing.substr(0, end)))
      releases.push_back(*release);
  }
  return releases;
}

}  // namespace cukit
