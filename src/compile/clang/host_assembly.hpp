#pragma once

#include "run/runner.hpp"

// The host pass needs the device code only to copy it. It is given a placeholder instead, so that it can run
// beside the device passes, and the real code goes into its assembly afterwards.
namespace cukit {

inline constexpr std::string_view kFatbinPlaceholder = "cukit_fatbin_placeholder_5f1c9a7e";

// The assembly with the file's bytes in place of the placeholder. A source without device code has no
// placeholder and needs none. Nothing if the placeholder is not written in the expected way.
std::optional<std::string> with_fatbin_file(std::string_view assembly, const Path& fatbin);

// The stage's inputs are the host pass's assembly, the fatbin, and the file that this writes for the
// assembler.
StageResult perform(const action::EmbedDeviceCode& action, const StageJob& job);

}  // namespace cukit
