#include "net/connection.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/address.hpp"
#include "os/authorities.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// An index holds the hashes, so a redirect must not lead it off TLS.
void restrict_redirects(CURL* request, bool secure) {
  curl_easy_setopt(request, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(request, CURLOPT_MAXREDIRS, 10L);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  curl_easy_setopt(request, CURLOPT_REDIR_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
  curl_easy_setopt(request, CURLOPT_REDIR_PROTOCOLS, long{CURLPROTO_HTTPS | (secure ? 0 : CURLPROTO_HTTP)});
#endif
}

// The order is curl's. Windows has a store of its own, which Schannel reads.
std::optional<Path> system_bundle() {
  for (const char* const variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const std::optional<std::string> named = os::variable(variable)) return *named;
  }
  // Debian and Arch; Red Hat, twice; SUSE; Alpine.
  for (const char* const usual :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (!os::is_windows() && is_file(usual)) return usual;
  }
  return std::nullopt;
}

void trust_files(CURL* request, const Paths& files) {
  // curl parses a lone file once for all connections, and text anew for each.
  if (files.size() == 1 && !os::is_windows()) {
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO})
      curl_easy_setopt(request, option, files.front().string().c_str());
  } else if (!files.empty()) {
    // Given any certificate, Schannel no longer reads Windows's own.
    std::string text = os::stored_authorities();
    for (const Path& file : files) text += read_file(file) + "\n";
    curl_blob blob{text.data(), text.size(), CURL_BLOB_COPY};
    for (const CURLoption option : {CURLOPT_CAINFO_BLOB, CURLOPT_PROXY_CAINFO_BLOB})
      curl_easy_setopt(request, option, &blob);
  }
}

void trust_authorities(CURL* request, Paths authorities) {
  Paths files;
  Strings folders;
  if (const std::optional<Path> bundle = system_bundle()) files.push_back(*bundle);
  if (const auto named = os::variable("SSL_CERT_DIR"); named && !os::variable("CURL_CA_BUNDLE"))
    folders.push_back(*named);
  if (const auto named = os::variable("REQUESTS_CA_BUNDLE"); named && fs::exists(*named))
    authorities.emplace_back(*named);
  for (const Path& authority : authorities) {
    if (is_folder(authority)) {
      folders.push_back(authority.string());
    } else if (!has(files, authority)) {
      files.push_back(authority);
    }
  }
  trust_files(request, files);
  if (folders.empty() || os::is_windows()) return;
  for (const CURLoption option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
    curl_easy_setopt(request, option, join(folders, ":").c_str());
}

void set_up_tls(CURL* request, const AddressParts& parts, const NetworkSettings& network) {
  trust_authorities(request, network.authorities);
  curl_easy_setopt(request, CURLOPT_SSL_OPTIONS,
                   long{network.check_revocation ? CURLSSLOPT_REVOKE_BEST_EFFORT : CURLSSLOPT_NO_REVOKE});
  if (network.client_certificate)
    curl_easy_setopt(request, CURLOPT_SSLCERT, network.client_certificate->string().c_str());
  if (network.client_key) curl_easy_setopt(request, CURLOPT_SSLKEY, network.client_key->string().c_str());
  for (const std::string& host : network.unverified_hosts) {
    if (!has(Strings{"*", parts.host, parts.host + parts.port}, lower_case(host))) continue;
    curl_easy_setopt(request, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(request, CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

std::optional<std::string> proxy_for(const AddressParts& parts, const NetworkSettings& network) {
  for (const std::string& key :
       Strings{parts.scheme + "://" + parts.host, parts.scheme, "all://" + parts.host, "all"}) {
    if (network.proxies.contains(key)) return network.proxies.at(key);
  }
  // curl reads the other variables itself. It ignores this spelling, which pip and conda accept.
  return parts.scheme == "http" && !os::variable("http_proxy") ? os::variable("HTTP_PROXY") : std::nullopt;
}

// curl withholds all of these from another host that a redirect leads to.
void set_credentials(CURL* request, const AddressParts& parts, const NetworkSettings& network) {
  curl_easy_setopt(request, CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
  if (const auto file = os::variable("NETRC")) curl_easy_setopt(request, CURLOPT_NETRC_FILE, file->c_str());
  if (!parts.login.empty()) return;
  // Of two keys that both fit, the longer one sorts last.
  const Credentials* found = nullptr;
  for (const auto& [start, credentials] : network.credentials) {
    if ((parts.origin() + parts.path + "/").starts_with(start + "/")) found = &credentials;
  }
  if (found == nullptr) return;
  if (found->bearer_token.empty()) {
    curl_easy_setopt(request, CURLOPT_USERPWD, percent_decoded(found->login).c_str());
  } else {
    curl_easy_setopt(request, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(request, CURLOPT_XOAUTH2_BEARER, found->bearer_token.c_str());
  }
}

}  // namespace

void set_up_connection(CURL* request, const std::string& address, const NetworkSettings& network) {
  const AddressParts parts = AddressParts::of(address);
  const std::optional<std::string> proxy = proxy_for(parts, network);
  curl_easy_setopt(request, CURLOPT_URL, parts.string().c_str());
  curl_easy_setopt(request, CURLOPT_USERAGENT, "cukit/" CUKIT_VERSION);
  curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
  if (proxy) curl_easy_setopt(request, CURLOPT_PROXY, AddressParts::of(*proxy).string().c_str());
  restrict_redirects(request, parts.scheme == "https");
  set_up_tls(request, parts, network);
  set_credentials(request, parts, network);
}

std::chrono::seconds silence_limit() {
  const std::string written = setting("CUKIT_TIMEOUT").value_or("30");
  const std::optional<std::int64_t> seconds = parse_integer(trim(written));
  if (seconds && *seconds > 0 && *seconds <= 86'400) return std::chrono::seconds(*seconds);
  throw Error(formatted("{} is `{}`, not a number of seconds from 1 to 86400", setting_name("CUKIT_TIMEOUT"),
                        written),
              "set it to how long a server may stay silent, or unset it", ExitCode::Usage);
}

}  // namespace cukit
