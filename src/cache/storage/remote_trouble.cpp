#include "cache/storage/remote_trouble.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "cache/storage/local_storage.hpp"

namespace cukit {
namespace {

constexpr const char* kCacheTroubleFile = "trouble";
constexpr const char* kExecutionTroubleFile = "execution-trouble";
constexpr const char* kNotedFolder = "noted";

std::chrono::milliseconds milliseconds_since_epoch() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace

bool is_recent_record(const Path& file) {
  const auto age = age_of(file);
  return age && *age < std::chrono::minutes(10);
}

RemoteTrouble::RemoteTrouble(const std::string& shown_address, Service service)
    : folder_(cache_folder() / "remotes" / hash_of(shown_address + compile_cache_folder().string())),
      file_(folder_ / (service == Service::Cache ? kCacheTroubleFile : kExecutionTroubleFile)),
      subject_((service == Service::Cache ? "the remote cache " : "remote execution on ") + shown_address) {}

void RemoteTrouble::forget_note_unless_troubled() const {
  std::error_code ignored;
  if (!is_recent_record(folder_ / kCacheTroubleFile) && !is_recent_record(folder_ / kExecutionTroubleFile))
    fs::remove(folder_ / kNotedFolder, ignored);
}

void RemoteTrouble::record(std::string_view reason) const {
  forget_note_unless_troubled();
  try_write_file_atomically(file_, reason);
}

void RemoteTrouble::clear() const {
  std::error_code ignored;
  fs::remove(file_, ignored);
  fs::remove(pause_file_, ignored);
  forget_note_unless_troubled();
}

void RemoteTrouble::pause(std::chrono::milliseconds time) const {
  if (time.count() > 0)
    try_write_file_atomically(pause_file_, std::to_string((milliseconds_since_epoch() + time).count()));
}

bool RemoteTrouble::is_paused() const {
  const std::optional<std::string> until = try_read_file(pause_file_);
  return until && parse_integer(*until) > milliseconds_since_epoch().count();
}

std::optional<std::string> RemoteTrouble::words() const {
  const std::optional<std::string> reason = is_recent_record(file_) ? try_read_file(file_) : std::nullopt;
  return reason ? std::optional(formatted("{} failed: {}", subject_, *reason)) : std::nullopt;
}

std::optional<std::string> RemoteTrouble::take_note() const {
  std::optional<std::string> note = words();
  std::error_code ignored;
  // Only one process can make the folder.
  return note && fs::create_directory(folder_ / kNotedFolder, ignored) ? note : std::nullopt;
}

}  // namespace cukit
