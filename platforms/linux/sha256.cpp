#include "os/sha256.hpp"

#include <openssl/evp.h>

#include "base/error.hpp"

namespace cukit::os {

Sha256::Sha256() : state_(EVP_MD_CTX_new()) {
  auto* const context = static_cast<EVP_MD_CTX*>(state_);
  if (context != nullptr && EVP_DigestInit_ex(context, EVP_sha256(), nullptr) == 1) return;
  EVP_MD_CTX_free(context);
  throw Error("OpenSSL cannot compute SHA-256", "check the file that OPENSSL_CONF names, or unset it");
}

Sha256::~Sha256() { EVP_MD_CTX_free(static_cast<EVP_MD_CTX*>(state_)); }

void Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(state_), bytes.data(), bytes.size());
}

Sha256::Digest Sha256::finish() {
  Digest digest{};
  EVP_DigestFinal_ex(static_cast<EVP_MD_CTX*>(state_), digest.data(), nullptr);
  return digest;
}

}  // namespace cukit::os
