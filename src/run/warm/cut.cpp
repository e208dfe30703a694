#include "run/warm/cut.hpp"

#include <span>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

constexpr std::size_t kHashDigits = 8;

// "<command-line>" is no file, and a system header is not what people edit.
bool is_users_file(const LineMarker& marker) {
  return !marker.file.starts_with('<') && !marker.is_system_header();
}

}  // namespace

std::size_t Outline::offset_of(const Place& place) const {
  const std::string_view marker = markers_[place.marker].text;
  return std::min(marker.data() - text_.data() + marker.size() + 1, text_.size());
}

Outline::Outline(std::string_view text) : text_(text), markers_(markers_in(text)) {
  std::vector<bool> is_users = {true};  // for each open file: whether it and all that include it are
  std::size_t hashed = 0;
  std::string hash;
  const auto hash_up_to = [&](std::size_t end) {
    hash = hash_of(hash + hash_of(text.substr(hashed, end - hashed)));
    fingerprint_.append(hash, 0, kHashDigits);
    hashed = end;
  };
  for (std::size_t index = 1; index < markers_.size(); ++index) {
    const LineMarker& marker = markers_[index];
    if (marker.enters_file()) is_users.push_back(false);
    if (marker.leaves_file() && is_users.size() > 1) is_users.pop_back();
    is_users.back() = is_users_file(marker) && (is_users.size() == 1 || is_users[is_users.size() - 2]);
    // The main file's first line comes after the headers that the command line includes.
    const bool starts_main = marker.line == 1 && markers_[index - 1].file == "<command-line>";
    const bool is_boundary = marker.leaves_file() || (starts_main && is_users.size() == 1);
    if (!is_users.back() || !is_boundary) continue;
    places_.push_back({index, is_users.size()});
    hash_up_to(offset_of(places_.back()));
  }
  hash_up_to(text.size());
}

Cut Outline::cut_at(const Place& place) const {
  Cut cut{offset_of(place)};
  std::size_t depth = place.depth;
  for (const LineMarker& marker : std::span(markers_).subspan(place.marker)) {
    const bool is_first = cut.open_files.empty();
    if (!is_first && marker.enters_file()) ++depth;
    if (!is_first && marker.leaves_file() && depth > 1) --depth;
    if (depth + cut.open_files.size() == place.depth)
      cut.open_files.insert(cut.open_files.begin(), {std::string(marker.file), marker.line});
  }
  return cut;
}

std::optional<Cut> Outline::cut_for(std::string_view earlier_fingerprint) const {
  const auto same = std::ranges::mismatch(fingerprint_, earlier_fingerprint).in1 - fingerprint_.begin();
  std::size_t count = std::min(same / kHashDigits, places_.size());
  if (count == 0 || offset_of(places_[count - 1]) < text_.size() / 2) count = places_.size();
  if (count == 0 || offset_of(places_[count - 1]) < text_.size() / 2) return std::nullopt;
  // A slightly shorter head costs little, and also outlives an edit to the project's last few headers.
  const std::size_t earliest = offset_of(places_[count - 1]) - text_.size() / 200;
  const Place* best = &places_[count - 1];
  for (; count > 0 && offset_of(places_[count - 1]) >= earliest; --count) {
    if (places_[count - 1].depth <= best->depth) best = &places_[count - 1];
  }
  return cut_at(*best);
}

}  // namespace cukit
