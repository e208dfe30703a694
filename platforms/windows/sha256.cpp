#include "os/sha256.hpp"

#include "win32.hpp"

// After windows.h.
#include <bcrypt.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit::os {
namespace {

void require_hashing(NTSTATUS status) {
  if (status < 0)
    throw Error(formatted("Windows cannot compute SHA-256 (status {:#x})", static_cast<ULONG>(status)));
}

BCRYPT_ALG_HANDLE sha256_provider() {
  BCRYPT_ALG_HANDLE provider = nullptr;
  require_hashing(BCryptOpenAlgorithmProvider(&provider, L"SHA256", nullptr, 0));
  return provider;
}

}  // namespace

Sha256::Sha256() : state_(nullptr) {
  static auto* const kProvider = sha256_provider();
  require_hashing(BCryptCreateHash(kProvider, &state_, nullptr, 0, nullptr, 0, 0));
}

Sha256::~Sha256() { BCryptDestroyHash(state_); }

void Sha256::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<ULONG>(std::min<std::size_t>(bytes.size(), MAXLONG));
    require_hashing(
        BCryptHashData(state_, reinterpret_cast<UCHAR*>(const_cast<char*>(bytes.data())), size, 0));
    bytes.remove_prefix(size);
  }
}

Sha256::Digest Sha256::finish() {
  Digest digest{};
  require_hashing(BCryptFinishHash(state_, digest.data(), static_cast<ULONG>(digest.size()), 0));
  return digest;
}

}  // namespace cukit::os
