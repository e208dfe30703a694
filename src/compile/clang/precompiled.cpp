#include "compile/clang/precompiled.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "compile/clang/header_hazards.hpp"
#include "compile/clang/preamble.hpp"
#include "compile/clang/reports.hpp"

namespace cukit {
namespace {

// An entry's first field is the hash of the precompiled header, or kUnsafe. Its relative headers follow.
constexpr std::string_view kUnsafe = "unsafe";

Path precompiled_file(const std::string& hash) { return LocalStorage::file_for(digest_of(hash), ".pch"); }

// Clang has no checksum of its own, and would crash on a damaged file or believe it.
bool is_intact(const CacheEntry& entry) {
  if (entry.file_contents.empty() || entry.printed.size() != 1) return false;
  const std::string& hash = entry.file_contents.front();
  const std::optional<std::string> bytes =
      hash == kUnsafe ? std::nullopt : try_read_file(precompiled_file(hash));
  return hash == kUnsafe || (bytes && hash_of(*bytes) == hash);
}

// Clang calls a header in the working folder "./a.h", though its make rule does not.
Strings relative_names(const Paths& headers) {
  const std::string prefix = relative_name_prefix();
  Strings names;
  for (const Path& header : headers) {
    if (header.string().starts_with(prefix)) names.push_back(header.string().substr(prefix.size()));
    if (header.is_relative()) names.push_back((header.has_parent_path() ? header : "." / header).string());
  }
  return names;
}

bool is_safe_to_precompile(Strings texts, const os::Command& clang) {
  if (std::ranges::any_of(texts, leaves_pragma_open)) return false;
  for (const std::string& word : clang.arguments) {
    if (starts_with_any(word, {"-Wall", "-Wmost", "-Wunused", "-Werror=unused", "-Weverything"}) &&
        std::ranges::any_of(texts, may_have_private_field)) {
      return false;
    }
    const std::string_view macro = std::string_view(word).substr(word.starts_with("-D") ? 2 : 0);
    if (contains(macro, "=")) texts.push_back(formatted("#define {}\n", replace_all(macro, "=", " ")));
  }
  return !may_hold_device_variable(texts) && std::ranges::none_of(texts, may_defer_error);
}

}  // namespace

std::optional<Precompiled> Precompiler::obtain(const os::Command& clang, const std::string& text,
                                               const std::stop_token& stop) {
  if (runner_.cache() == nullptr) return std::nullopt;
  try {
    return load_or_build(clang, text, stop);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<Precompiled> Precompiler::load_or_build(const os::Command& clang, const std::string& text,
                                                      const std::stop_token& stop) {
  // A precompiled header holds real paths, among them the working folder and its preamble's.
  Hasher hasher;
  runner_.context().add_to_key(hasher.add("preamble"), clang.arguments);
  hasher.add(clang.program.string()).add(fs::current_path().string()).add(entries_folder().string());
  const Digest key = hasher.add(text).finish();
  // Whoever wants the same one waits for it rather than building it too.
  const std::unique_ptr<Lease> lease =
      Lease::take(cache_folder() / "preamble-locks" / hex_of(key).substr(0, 3));
  const Path preamble_file = LocalStorage::file_for(key, kPreambleSuffix);
  if (try_read_file(preamble_file) != text && !write_cache_file(preamble_file, text)) return std::nullopt;
  os::touch(preamble_file);

  const Lookup lookup = runner_.cache()->find(key, runner_.context(), Sharing::Local);
  std::string why = lookup.change.empty() ? "new includes or options" : lookup.change;
  if (lookup.hit && runner_.mode() == CacheMode::Verify) {
    why = "verifying the cache";
  } else if (lookup.hit && !is_intact(lookup.hit->entry)) {
    why = "the precompiled header is gone or damaged";
  } else if (lookup.hit) {
    const CacheEntry& entry = lookup.hit->entry;
    if (entry.file_contents.front() == kUnsafe) return std::nullopt;
    const Path file = precompiled_file(entry.file_contents.front());
    os::touch(file);
    runner_.depend_on(lookup.hit->dependencies);
    return Precompiled{file,
                       preamble_file,
                       {entry.file_contents.begin() + 1, entry.file_contents.end()},
                       entry.printed.front(),
                       {.work = Work::Reused, .why = "same includes", .saved = entry.cost}};
  }
  std::optional<Precompiled> built = build(clang, key, preamble_file, stop);
  if (built) built->making.why = why;
  return built;
}

Strings Precompiler::users_texts(const Paths& headers) const {
  Strings trusted;
  for (const Path& folder : trusted_folders_) trusted.push_back((folder / "").string());
  // Clang's own headers lie beside its wrapper for CUDA's.
  for (const Path& header : headers) {
    if (header.filename() == "__clang_cuda_runtime_wrapper.h")
      trusted.push_back((header.parent_path() / "").string());
  }
  Strings texts;
  for (const Path& header : headers) {
    if (!starts_with_any(header.string(), trusted) && !is_standard_header(header.string()))
      texts.push_back(read_file(header));
  }
  return texts;
}

std::optional<Precompiled> Precompiler::build(const os::Command& clang, const Digest& key,
                                              const Path& preamble_file, const std::stop_token& stop) {
  Path file = runner_.scratch() / (random_name() + ".pch");
  const Path rule = Path(file).replace_extension(".d");
  Stage stage{.name = "precompile",
              .command = clang,
              .tool = ToolKind::Preprocessor,
              .keyed_elsewhere = {entries_folder()}};
  // Any map of file names also makes Clang drop the "./" from them, which the one below must not.
  const auto maps_names = [](const std::string& word) {
    return starts_with_any(word, {"-ffile-", "-fmacro-prefix-map"});
  };
  if (std::ranges::none_of(clang.arguments, maps_names))
    stage.command.arguments.emplace_back("-fno-file-reproducible");
  append(stage.command.arguments,
         {"-fuse-cuid=none", "-Xclang", "-fno-pch-timestamp", "-S", "-Xclang", "-emit-pch", "-MD", "-MT",
          "job", "-MF", rule.string(), preamble_file.string(), "-o", file.string(),
          formatted("-fmacro-prefix-map={}=", relative_name_prefix()), "-fpch-instantiate-templates"});
  const auto started = std::chrono::steady_clock::now();
  auto [result, observed] = runner_.run_and_observe(stage, stop);
  if (result.exit_code != 0) return std::nullopt;
  const Paths headers = parse_make_rule(read_file(rule));
  const Strings texts = users_texts(headers);
  const bool is_safe = is_safe_to_precompile(texts, clang);
  // Templates that the user's headers use must wait for the source's end, since they may find overloads or
  // specialisations that it declares.
  if (is_safe && std::ranges::any_of(texts, may_use_template)) {
    stage.command.arguments.pop_back();
    Observation again;
    std::tie(result, again) = runner_.run_and_observe(stage, stop);
    if (result.exit_code != 0) return std::nullopt;
    // The verdict above holds only if both runs read the same files.
    auto* const first = std::get_if<Dependencies>(&observed);
    if (first == nullptr || first->check(runner_.context()).change)
      again = Uncacheable{"a header changed during the compile"};
    if (first != nullptr) observed = std::move(again);
  }

  const Printed printed = result.printed.rewritten(
      [](const std::string& text) { return replace_all(text, relative_name_prefix(), ""); });
  CacheEntry entry{{std::string(kUnsafe)}, {printed}, "", std::chrono::steady_clock::now() - started};
  if (is_safe) runner_.depend_on(observed);
  // Without dependencies it stays in the scratch folder, and serves this command only.
  if (auto* const dependencies = std::get_if<Dependencies>(&observed)) {
    if (is_safe) {
      const std::string bytes = read_file(file);
      entry.file_contents = {hash_of(bytes)};
      append(entry.file_contents, relative_names(headers));
      runner_.cache()->local().save(digest_of(entry.file_contents.front()), bytes, ".pch");
      if (const Path kept = precompiled_file(entry.file_contents.front()); is_file(kept)) file = kept;
    }
    if (!result.printed.empty())
      dependencies->conditions.push_back(runner_.context().condition(Condition::Kind::Messages));
    runner_.cache()->store(key, *dependencies, entry, Sharing::Local);
  }
  if (!is_safe) return std::nullopt;
  return Precompiled{
      file, preamble_file, relative_names(headers), printed, {.peak_memory = result.peak_memory}};
}

}  // namespace cukit
