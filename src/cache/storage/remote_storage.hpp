#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/hash.hpp"

namespace cukit {

// Bazel's layout serves every kind of storage: manifests lie under ac/, and entries under cas/.
std::string manifest_name(const Digest& key);
std::string entry_name(const Digest& entry);

// Files on a server or in a shared folder. Both calls throw an Error when it cannot be used.
class RemoteStorage {
 public:
  // Takes http(s)://, grpc(s)://, s3:// or a folder. Throws a usage Error for any other address, and gives
  // null for another machine under CUKIT_OFFLINE.
  static std::unique_ptr<RemoteStorage> at(const std::string& address);
  virtual ~RemoteStorage() = default;

  // Gives nothing for a file that is absent, or has more than `largest` bytes.
  virtual std::optional<std::string> get(const std::string& name, std::size_t largest) = 0;
  virtual void put(const std::string& name, std::string_view bytes) = 0;
};

}  // namespace cukit
