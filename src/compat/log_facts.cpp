#include "compat/log_facts.hpp"

#include "base/text.hpp"
#include "compat/cuda_names.hpp"
#include "compat/releases.hpp"
#include "detect/architectures.hpp"

namespace cukit {
namespace {

std::optional<Version> version_named(const Captures& values, std::string_view name) {
  const auto value = values.find(name);
  return value == values.end() ? std::nullopt : Version::parse(value->second);
}

std::optional<std::pair<Version, Version>> releases_with(const std::string& architecture) {
  auto range =
      releases_targeting(contains(architecture, ".") ? 0 : parse_architecture(architecture).value_or(0));
  // The suffixes came later than some of the architectures that take them.
  if (range && architecture.ends_with('a')) range->first = std::max(range->first, Version{12, 0});
  if (range && architecture.ends_with('f')) range->first = std::max(range->first, Version{12, 9});
  return range;
}

// "Unsupported gpu architecture" has the same words for too old and too new.
void derive_architecture(Captures& values) {
  values["arch_state"] = "unknown";
  const auto range = releases_with(values.at("arch"));
  if (!range) return;
  auto [first, last] = *range;
  const bool was_dropped = std::ranges::any_of(known_releases(), [&](const Release& release) {
    return release.cuda > range->second && !release.architectures.empty();
  });
  const std::optional<Version> cuda = version_named(values, "cuda");
  // Nobody still builds with a toolkit from before 6.0.
  const bool is_past = was_dropped && (cuda ? cuda->first(2) > last : first < Version{6});
  const bool is_early = cuda ? *cuda < first : !was_dropped;
  values["arch_state"] = is_early ? "new" : is_past ? "dropped" : cuda ? "supported" : "either";
  values["arch_first"] = first.string();
  values["arch_last"] = last.string();
  const int number = parse_architecture(values.at("arch")).value_or(0);
  values["arch_dotted"] = formatted("{}.{}", number / 10, number % 10);
  // nvcc names one architecture of a list, and a cure must suit them all. When the log hides the list, the
  // last release with an old architecture has the most new ones.
  const Strings list = split(values["architectures"], " ");
  if (list.empty() && is_past) first = last;
  for (const std::string& other : list) {
    if (const auto with_other = releases_with(other)) {
      first = std::max(first, with_other->first);
      last = std::min(last, with_other->second);
    }
  }
  values["list_first"] = first.string();
  values["list_last"] = last.string();
}

// The function with changed parameters that a message about a call names or quotes.
std::optional<NameSource> source_of_call(std::string_view lines, std::string& name) {
  for (const std::string& word : split(lines, " \t\r\n'\"`(),;:=*&!\xe2\x80\x98\x99")) {
    // cgo puts a prefix before the name, and CUDA's headers a version after it.
    name = replace_all(word.substr(0, word.find("_v")), "_Cfunc_", "");
    if (auto source = source_of(NameKind::Identifier, name + "()"); source && source->last) return source;
  }
  return std::nullopt;
}

std::optional<NameSource> source_of_subject(std::string_view phrase, std::string& name,
                                            std::string_view lines) {
  if (phrase == "wrong_call") return source_of_call(lines, name);
  if (phrase == "header") return source_of(NameKind::Header, name);
  if (phrase == "absent") return source_of(NameKind::Program, name);
  if (phrase == "member") {
    const char* const type = contains(lines, "cudaDeviceProp") ? "cudaDeviceProp" : "cudaPointerAttributes";
    return contains(lines, type) ? source_of(NameKind::Identifier, formatted("{}::{}", type, name))
                                 : std::nullopt;
  }
  if (phrase == "undeclared" || phrase == "unlinked") return source_of(NameKind::Identifier, name);
  // A library is named cublas, libcublas.so.12 or cublas64_12.dll.
  const std::string stem = name.substr(0, std::min(name.find('.'), name.find("64_")));
  return source_of(NameKind::Library, stem.substr(stem.starts_with("lib") ? 3 : 0));
}

}  // namespace

void derive_from_names(Captures& values, std::string_view phrase, std::string_view lines) {
  const auto subject = values.find("it");
  const auto source =
      subject == values.end() ? std::nullopt : source_of_subject(phrase, subject->second, lines);
  if (!source) return;
  if (!source->component.empty()) values["component"] = source->component;
  if (source->first) values["first"] = source->first->string();
  if (source->last) values["last"] = source->last->string();
  const std::optional<Version> cuda = version_named(values, "cuda");
  const bool is_past = source->last && (!cuda || cuda->first(2) > *source->last);
  const bool is_early = source->first && (!cuda || *cuda < *source->first);
  values["name_state"] = is_past ? "removed" : is_early ? "new" : "present";
}

void derive_from_releases(Captures& values) {
  if (const auto limit = version_named(values, "clang_limit"); limit && limit->size() == 1) {
    values.emplace("max_clang", std::to_string(limit->part(0) - 1));
  }
  if (values.contains("arch")) derive_architecture(values);
  for (const std::string name : {"ptx", "known_ptx"}) {
    const std::optional<Version> ptx = version_named(values, name);
    if (const auto cuda = ptx ? release_writing_ptx(*ptx) : std::nullopt)
      values[name + "_cuda"] = cuda->string();
  }
  if (const auto standard = version_named(values, "standard")) {
    const auto takes_it = [&](const Release& release) {
      return release.newest_standard >= standard->part(0);
    };
    if (const auto first = std::ranges::find_if(known_releases(), takes_it); first != known_releases().end())
      values["standard_cuda"] = first->cuda.string();
  }
  // CUDA writes 12.4 as 12040, and nvlink as 124.
  if (const auto number = version_named(values, "packed"); number && number->size() == 1) {
    const int packed = number->part(0);
    values["unpacked"] = formatted("{}.{}", packed / (packed < 1000 ? 10 : 1000),
                                   packed < 1000 ? packed % 10 : packed % 1000 / 10);
  }
  if (const auto cuda = version_named(values, "cuda")) values["cuda_major"] = cuda->first(1).string();
  if (const std::optional<Release> release = release_of(version_named(values, "cuda").value_or(Version()))) {
    if (!release->max_gcc.empty()) values.emplace("max_gcc", release->max_gcc.string());
    if (!release->max_clang.empty()) values.emplace("max_clang", release->max_clang.string());
  }
}

std::string architectures_asked_in(std::string_view log) {
  constexpr std::size_t kLongestList = 200;
  Strings numbers;
  for (const std::string_view start : {"arch=compute_", "arch=sm_", "CUDA_ARCHITECTURES=", "CUDAARCHS="}) {
    for (std::size_t at = 0; (at = log.find(start, at)) != std::string_view::npos;) {
      at += start.size();
      const std::string_view rest = log.substr(at, kLongestList);
      for (const std::string& entry : split(rest.substr(0, rest.find_first_of(" ,\r\n")), ";\"'\\")) {
        const std::string number(leading_identifier(entry));
        if (!has(numbers, number) && releases_with(number)) numbers.push_back(number);
      }
    }
  }
  return join(numbers, " ");
}

}  // namespace cukit
