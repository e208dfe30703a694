#include "install/microsoft/manifest.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "install/archive/unpack.hpp"
#include "net/address.hpp"

namespace cukit {
namespace {

using StudioJson = nlohmann::json;

constexpr std::string_view kToolsetLead = "microsoft.vc.";
// This package has no archive. Its version is that of the toolset which is still a preview.
constexpr const char* kPreviewMark = "microsoft.vc.preview.tools.hostx64.targetx64";
constexpr std::string_view kBuildToolsId = "Microsoft.VisualStudio.Product.BuildTools";

Error unknown_studio_file(const std::string& origin, std::string_view problem) {
  return Error(formatted("{} is not one of Visual Studio's manifests: {}", origin, problem),
               "check the mirror's address");
}

// The server's name is dropped, so that a mirror can serve Microsoft's files unchanged.
std::string payload_path(const StudioJson& payload) {
  const std::string address = payload.at("url");
  const std::string path = contains(address, "://") ? AddressParts::of(address).path : address;
  return path.substr(path.starts_with('/') ? 1 : 0);
}

bool is_english(const StudioJson& item) { return lower_case(item.value("language", "en-us")) == "en-us"; }

std::string licence_of_product(const StudioJson& product) {
  for (const StudioJson& words : product.at("localizedResources")) {
    if (!is_english(words)) continue;
    const std::string title = words.at("title");
    return words.contains("license") ? formatted("{} ({})", title, words["license"].get<std::string>())
                                     : title;
  }
  return "";
}

void add_toolset_package(StudioPackages& packages, const StudioJson& item) {
  const std::string id = item.value("id", "");
  if (lower_case(id) == kPreviewMark) packages[kPreviewMark] = {.name = id, .version = item.at("version")};
  if (!lower_case(id).starts_with(kToolsetLead) || !item.contains("payloads") || item["payloads"].size() != 1)
    return;
  if (!is_english(item) && lower_case(item.value("language", "")) != "neutral") return;
  const StudioJson& payload = item["payloads"].at(0);
  packages.try_emplace(lower_case(id), Package{.name = id,
                                               .version = item.at("version"),
                                               .path = payload_path(payload),
                                               .sha256 = lower_case(payload.value("sha256", "")),
                                               .size = payload.value("size", std::uint64_t{0})});
}

}  // namespace

StudioChannel parse_studio_channel(std::string_view json, const std::string& origin) {
  StudioChannel channel;
  try {
    const StudioJson file = StudioJson::parse(json);
    for (const StudioJson& item : file.at("channelItems")) {
      if (item.value("type", "") == "Manifest")
        channel.manifest = confined_path(payload_path(item.at("payloads").at(0))).value_or("");
      if (item.value("id", "") == kBuildToolsId) channel.licence = licence_of_product(item);
    }
  } catch (const StudioJson::exception& problem) {
    throw unknown_studio_file(origin, problem.what());
  }
  if (channel.manifest.empty()) throw unknown_studio_file(origin, "it leads to no list of packages");
  return channel;
}

StudioPackages parse_studio_manifest(std::string_view json, const std::string& origin) {
  StudioPackages packages;
  // The file has some 30 MB, so each package is dropped as soon as it has been read.
  const auto take = [&](int depth, StudioJson::parse_event_t event, const StudioJson& item) {
    if (depth != 2 || event != StudioJson::parse_event_t::object_end) return true;
    add_toolset_package(packages, item);
    return false;
  };
  try {
    if (!StudioJson::parse(json, take).contains("packages"))
      throw unknown_studio_file(origin, "it lists no packages");
  } catch (const StudioJson::exception& problem) {
    throw unknown_studio_file(origin, problem.what());
  }
  return packages;
}

std::string studio_channel_text(const StudioChannel& channel) {
  StudioJson file;
  StudioJson& items = file["channelItems"];
  items[0]["type"] = "Manifest";
  items[0]["payloads"][0]["url"] = channel.manifest;
  items[1]["id"] = kBuildToolsId;
  items[1]["localizedResources"][0]["title"] = channel.licence;
  return file.dump(2);
}

std::string studio_manifest_text(const StudioPackages& packages) {
  StudioJson file;
  for (const auto& [key, package] : packages) {
    StudioJson item = {{"id", package.name}, {"version", package.version}};
    item["payloads"][0] = {{"url", package.path}, {"sha256", package.sha256}, {"size", package.size}};
    file["packages"].push_back(item);
  }
  return file.dump(2);
}

std::map<Version, std::string> studio_toolsets(const StudioPackages& packages) {
  constexpr std::string_view kCompiler = "tools.hostx64.targetx64.base";
  std::map<Version, std::string> leads;
  for (const auto& [id, package] : packages) {
    if (!id.ends_with(kCompiler)) continue;
    const std::string lead = id.substr(0, id.size() - kCompiler.size());
    const std::string label = lead.substr(0, lead.size() - 1).erase(0, kToolsetLead.size());
    if (const std::optional<Version> version = Version::parse(label)) leads[*version] = lead;
  }
  // 14.29 came with Visual Studio 16.10 and again with 16.11, and the later one wins.
  std::map<Version, std::string> toolsets;
  for (const auto& [version, lead] : leads) toolsets[version.first(2)] = lead;
  return toolsets;
}

Version studio_preview(const StudioPackages& packages) {
  const auto mark = packages.find(kPreviewMark);
  return mark == packages.end() ? Version()
                                : Version::parse(mark->second.version).value_or(Version()).first(2);
}

}  // namespace cukit
