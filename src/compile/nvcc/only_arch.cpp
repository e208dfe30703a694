#include "compile/nvcc/only_arch.hpp"

#include <set>

#include "base/text.hpp"
#include "base/version.hpp"
#include "compile/nvcc/launch_stubs.hpp"
#include "compile/nvcc/shell_words.hpp"
#include "detect/image_choice.hpp"

namespace cukit {
namespace {

// The word is as in "--image3=kind=elf,sm=90a,file=a.cubin".
std::optional<ImageTarget> image_in(const std::string& word) {
  const std::map<std::string, ImageKind> kinds = {
      {"elf", ImageKind::Cubin}, {"ptx", ImageKind::Ptx}, {"nvvm", ImageKind::Lto}};
  const Strings parts = split(word, "=,");
  if (parts.size() < 7 || parts[0] != "--image3" || !kinds.contains(parts[2]) || parts[3] != "sm" ||
      parts[5] != "file")
    return std::nullopt;
  return image_target(kinds.at(parts[2]), parts[4]);
}

// Returns the files of the images that it took out.
Paths remove_images(ListedCommand& command, const std::vector<int>& gpus, const Listing& listing,
                    bool prunes_links) {
  // The commands of a link are kept as lines for the shell.
  const bool is_link = command.role == Role::Link && command.line.starts_with("fatbinary ");
  if (!is_link && command.role != Role::Bundle) return {};
  const Strings words =
      is_link ? shell_words(command.line, listing.variables).value_or(Strings()) : command.words;
  const bool is_relocatable = is_link || has(words, "--device-c");
  if (is_relocatable && !prunes_links) return {};
  std::vector<ImageTarget> images;
  for (const std::string& word : words) {
    const std::optional<ImageTarget> image = image_in(word);
    if (image) images.push_back(*image);
    if (word.starts_with("--image") && (!image || image->architecture == 0)) return {};
  }
  const std::vector<ImageTarget> kept = images_for(gpus, images, is_relocatable);
  Paths removed;
  for (const std::string& word : words) {
    const std::optional<ImageTarget> image = image_in(word);
    const std::string quoted = formatted(" \"{}\"", word);
    if (!image || has(kept, *image) || (is_link && !contains(command.line, quoted))) continue;
    removed.emplace_back(word.substr(word.find(",file=") + 6));
    command.line = replace_all(command.line, quoted, "");
    std::erase(command.words, word);
    std::erase(command.inputs, removed.back());
  }
  return removed;
}

bool cicc_can_stop_after_parsing(const Listing& listing) {
  const Version first_release = *Version::parse("12.8");
  return std::ranges::any_of(listing.commands, [&](const ListedCommand& command) {
    return Version::parse(formatted("{}.{}", command.value_of("-D__CUDACC_VER_MAJOR__").value_or("0"),
                                    command.value_of("-D__CUDACC_VER_MINOR__").value_or("0")))
               .value_or(Version()) >= first_release;
  });
}

}  // namespace

Listing with_only_code_for(const std::vector<int>& gpus, Listing listing, bool prunes_links) {
  if (gpus.empty()) return listing;
  const bool can_stop_after_parsing = cicc_can_stop_after_parsing(listing);
  std::set<Path> unwanted;  // by a command that read them
  std::set<Path> needed;
  std::set<Path> unwritten;
  const auto is_unwanted = [&](const Path& file) { return unwanted.contains(file); };
  const auto is_needed = [&](const Path& file) { return needed.contains(file); };
  std::vector<ListedCommand> kept;
  for (auto command = listing.commands.rbegin(); command != listing.commands.rend(); ++command) {
    for (const Path& file : remove_images(*command, gpus, listing, prunes_links)) unwanted.insert(file);
    // Without an output ptxas only checks PTX, which is needless for PTX that is left out.
    if (command->role == Role::DeviceAssemble && command->outputs.empty() &&
        is_unwanted(command->inputs.front()))
      continue;
    if (std::ranges::any_of(command->outputs, is_unwanted)) {
      if (std::ranges::none_of(command->outputs, is_needed)) {
        unwanted.insert(command->inputs.begin(), command->inputs.end());
        unwritten.insert(command->outputs.begin(), command->outputs.end());
        continue;
      }
      // The host code includes the launch stubs of the last architecture, which cicc writes once it has
      // parsed.
      if (command->role == Role::DeviceCompile && can_stop_after_parsing &&
          !is_needed(command->outputs.front()) && !is_needed(command->value_of("-olto").value_or(""))) {
        command->words.emplace(command->words.begin() + 1, "--device-syntax-only");
      }
      command->serves_only_stubs = std::ranges::all_of(
          command->outputs, [&](const Path& file) { return !is_needed(file) || file == stubs_of(*command); });
    }
    // A dependency file lists the headers of the passes that run, and is no reason to run one.
    if (command->role != Role::Dependencies) needed.insert(command->inputs.begin(), command->inputs.end());
    kept.insert(kept.begin(), *command);
  }
  for (ListedCommand& command : kept)
    std::erase_if(command.inputs, [&](const Path& file) { return unwritten.contains(file); });
  listing.commands = std::move(kept);
  return listing;
}

}  // namespace cukit
