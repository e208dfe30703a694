#include "compat/support.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/log_text.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "detect/windows/toolset_limits.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::optional<int> number_after(const LogText& text, std::string_view pattern) {
  const std::optional<LogText::Match> match = text.find(pattern);
  const std::optional<Version> number = match ? Version::parse(match->captures.at("n")) : std::nullopt;
  return number && number->size() == 1 ? std::optional(number->part(0)) : std::nullopt;
}

// Each #error is read with the #if above it.
void apply_check(Release& release, std::string_view condition, std::string_view error) {
  const LogText test(condition);
  if (contains(error, "unsupported GNU version")) {
    // People raise the number in the test by hand, but leave the message as NVIDIA wrote it.
    std::optional<int> newest = number_after(LogText(error), "later than {n}");
    if (!newest && !contains(condition, "MINOR")) newest = number_after(test, "__GNUC__ > {n}");
    if (newest) release.max_gcc = {*newest};
  } else if (contains(error, "unsupported clang version")) {
    if (const auto limit = number_after(test, "__clang_major__ >= {n}")) release.max_clang = {*limit - 1};
  } else if (contains(error, "unsupported Microsoft Visual Studio version")) {
    const auto version = [](int number) { return Version{number / 100, number % 100}; };
    if (const auto least = number_after(test, "_MSC_VER < {n}")) release.min_msvc = version(*least);
    if (const auto limit = number_after(test, "_MSC_VER >= {n}")) release.max_msvc = version(*limit - 1);
    if (const auto newest = number_after(test, "_MSC_VER > {n}")) release.max_msvc = version(*newest);
  } else if (contains(error, "ICC is not supported")) {
    release.max_icc = {};
  }
}

std::optional<Version> release_supporting(const HostCompiler& host, const Version& near) {
  std::optional<Version> nearest;
  for (const Release& release : known_releases()) {
    if (support_of(release, host) != Support::Supported) continue;
    if (!nearest || *nearest < near) nearest = release.cuda;
  }
  return nearest;
}

}  // namespace

Release with_header_limits(Release release, std::string_view host_config) {
  std::string_view condition;
  for (const std::string_view written : lines_of(host_config)) {
    const std::string_view line = trim(written);
    if (line.starts_with("#if")) condition = line;
    if (line.starts_with("#error")) apply_check(release, condition, line);
  }
  return release;
}

Release release_of(const Toolkit& toolkit) {
  Release release = release_of(toolkit.version).value_or(Release{.cuda = toolkit.version.first(2)});
  for (const char* name : {"crt/host_config.h", "host_config.h"}) {
    const std::optional<Path> header = find_header(toolkit, name);
    if (const auto text = header ? try_read_file(*header) : std::nullopt) {
      return with_header_limits(std::move(release), *text);
    }
  }
  return release;
}

Support support_of(const Release& release, const HostCompiler& host) {
  const Version newest = release.newest(host.family);
  if (host.family == HostFamily::Icx) return Support::Refused;
  if (newest.empty()) {
    return host.family == HostFamily::Icc && release.cuda >= Version{13} ? Support::Refused
                                                                         : Support::Unknown;
  }
  if (host.version.first(newest.size()) > newest) return Support::TooNew;
  const Version oldest = release.oldest(host.family);
  return host.version < oldest.first(host.version.size()) ? Support::TooOld : Support::Supported;
}

std::string describe_support(const Release& release, const HostCompiler& host) {
  const std::string_view family = title_of(host.family);
  switch (support_of(release, host)) {
    case Support::Supported:
      return formatted("CUDA {} supports {}", release.cuda, title_of(host));
    case Support::TooNew:
      return formatted("CUDA {} does not accept {}: it takes {} {} at most", release.cuda, title_of(host),
                       family, release.newest(host.family));
    case Support::TooOld:
      return formatted("CUDA {} does not support {}: it needs {} {} at least", release.cuda, title_of(host),
                       family, release.oldest(host.family));
    case Support::Refused:
      return host.family == HostFamily::Icx
                 ? formatted("no CUDA release supports {}", family)
                 : formatted("CUDA {} refuses {} (ICC), and no flag lifts that", release.cuda, family);
    case Support::Unknown:
      break;
  }
  return formatted("cukit's tables do not say which {} CUDA {} supports", family, release.cuda);
}

std::optional<std::string> compiler_to_install(const Release& release, HostFamily preferred) {
  if (os::is_windows()) return toolset_to_install(release.cuda, release.max_msvc);
  const bool clang = preferred == HostFamily::Clang && !release.max_clang.empty();
  const HostFamily family = clang ? HostFamily::Clang : HostFamily::Gcc;
  if (release.newest(family).empty()) return std::nullopt;
  return HostSpec{family, release.newest(family)}.string();
}

std::string advice_for(const Release& release, const HostCompiler& host) {
  const std::optional<std::string> compiler = compiler_to_install(release, host.family);
  std::string advice = host.family == HostFamily::Msvc || os::is_windows()
                           ? toolset_advice(release.cuda, release.max_msvc)
                           : formatted("run `cukit install {}`", compiler.value_or("gcc"));
  if (support_of(release, host) == Support::Supported) return advice;
  if (const std::optional<Version> other = release_supporting(host, release.cuda)) {
    advice += formatted(", or use CUDA {} or {}", *other, *other > release.cuda ? "later" : "earlier");
  }
  return advice;
}

}  // namespace cukit
