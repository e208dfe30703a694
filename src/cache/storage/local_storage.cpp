#include "cache/storage/local_storage.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace cukit {

Path LocalStorage::file_for(const Digest& name, std::string_view suffix) {
  const std::string digits = hex_of(name);
  return entries_folder() / digits.substr(0, 2) / formatted("{}{}", digits.substr(2), suffix);
}

std::optional<std::string> LocalStorage::load(const Digest& name) {
  const Path file = file_for(name);
  std::optional<std::string> bytes = try_read_file(file);
  if (bytes) os::touch(file);
  return bytes;
}

void LocalStorage::save(const Digest& name, std::string_view bytes, std::string_view suffix) {
  if (write_cache_file(file_for(name, suffix), bytes)) bytes_added_ += bytes.size();
}

}  // namespace cukit
