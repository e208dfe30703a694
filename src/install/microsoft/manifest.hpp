#pragma once

#include <map>
#include <string>
#include <string_view>

#include "install/plan.hpp"

// The two files from which Visual Studio's installer learns what there is. A channel is one line of
// releases, such as 2022, and leads to the manifest of its latest, which lists every package.
namespace cukit {

struct StudioChannel {
  std::string manifest;  // its path on Microsoft's download server
  std::string licence;   // of the Build Tools: their title, and the address of their terms
};

// The archives of MSVC's toolsets, by their IDs in lower case. Of a translated one, the English is kept.
using StudioPackages = std::map<std::string, Package>;

// Both throw an Error that names `origin`.
StudioChannel parse_studio_channel(std::string_view json, const std::string& origin);
StudioPackages parse_studio_manifest(std::string_view json, const std::string& origin);

// What an offline mirror needs of each file.
std::string studio_channel_text(const StudioChannel& channel);
std::string studio_manifest_text(const StudioPackages& packages);

// The toolsets that have an x64 compiler, each with how its packages' IDs start: 14.44 has
// "microsoft.vc.14.44.17.14.".
std::map<Version, std::string> studio_toolsets(const StudioPackages& packages);

// The one among those that is a preview, such as 14.52; empty if there is none.
Version studio_preview(const StudioPackages& packages);

}  // namespace cukit
