#pragma once

#include "detect/inventory.hpp"
#include "setup/project/folder_choice.hpp"
#include "setup/project/needs.hpp"

// Chooses the CUDA release for a folder whose project does not name one.
namespace cukit {

struct ReleaseWish {
  ReleaseRange range;
  ReleaseSign hint;
  Strings architectures;  // the toolkit must compile for these
  Strings components;     // and be able to have these
};

// Whether the release meets the wish, but for its hint and components, and can run on these devices.
bool release_suits(const Version& cuda, const ReleaseWish& wish, const Devices& devices);

// An installed release if one suits; otherwise, if `may_download`, one that a source has. Nothing if none
// does.
std::optional<ReleaseSign> release_for(const ReleaseWish& wish, bool may_download);

// The kept choice, with the release that the project's files call for. A toolkit that works gives way only to
// names that it lacks, and only before the first build.
FolderChoice choice_for_needs(FolderChoice kept, const ProjectNeeds& needs, bool may_download);

// The components to have before a build starts: those that it links, and those whose headers are missing.
Strings components_for_needs(const ProjectNeeds& needs, const Toolkit* toolkit);

}  // namespace cukit
