#include "compile/command_cache.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/output_files.hpp"
#include "compile/dependency_file.hpp"

namespace cukit {
namespace {

// Returns "option -O3 added" or "option -g removed" for the first item that only one of the lists has.
std::optional<std::string> changed_option(const Strings& before, const Strings& now) {
  for (const std::string& item : now) {
    if (!has(before, item)) return formatted("option {} added", item);
  }
  for (const std::string& item : before) {
    if (!has(now, item)) return formatted("option {} removed", item);
  }
  return before == now ? std::nullopt : std::optional("the options come in another order");
}

// Each item is NAME=DIGEST.
std::optional<std::string> changed_variable(const Strings& before, const Strings& now) {
  for (const auto& [list, other, verb] : {std::tuple(&now, &before, "added"), {&before, &now, "removed"}}) {
    for (const std::string& item : *list) {
      const std::string name = item.substr(0, item.find('='));
      if (!has(*other, item))
        return formatted("variable {} {}", name, any_starts_with(*other, {name + "="}) ? "changed" : verb);
    }
  }
  return std::nullopt;
}

}  // namespace

CommandCache::CommandCache(CompileCache& cache, const Context& context, const os::Command& nvcc,
                           const Invocation& invocation, const CompileEngine& engine)
    : cache_(cache), context_(context), nvcc_(nvcc), invocation_(invocation), engine_(engine) {
  if (engine.objection(invocation)) return;
  for (const SourceOutputs& outputs : predicted_outputs(invocation)) {
    if (outputs.dependency_file) {
      rule_targets_[files_.size()] = dependency_style(invocation, outputs.source).target;
      files_.push_back(*outputs.dependency_file);
    }
    files_.push_back(outputs.product);
  }
  parts_ = key_parts(invocation);
  Hasher key;
  context.add_to_key(key.add("command"), parts_.words);
  // The sources are in the key, and not only among the dependencies, so that many versions of one can be
  // kept.
  key_ = key.add_list(parts_.source_digests).finish();
}

CommandCache::KeyParts CommandCache::key_parts(const Invocation& invocation) const {
  const PathMap& paths = context_.paths();
  KeyParts parts;
  for (const Argument& argument : invocation.arguments) {
    const std::string_view option = argument.option == nullptr ? "" : std::string_view(argument.option->name);
    const bool is_only_a_name = !invocation.has("--output-directory") &&
                                invocation.values(option).size() == 1 &&
                                (option == "--output-file" || option == "--dependency-output" ||
                                 option == "--dependency-target-name");
    // nvcc derives the name of a dependency file from the output's, by its ending.
    const Strings words =
        is_only_a_name ? Strings{argument.option->short_name, Path(argument.value).extension().string()}
                       : paths.stable_arguments(argument.words);
    parts.words.push_back(join(words, std::string(1, '\0')));
  }
  for (const std::string& word : paths.stable_arguments(engine_.key_words(invocation)))
    parts.words.push_back(word);
  for (const Path& source : invocation.cuda_sources()) {
    // A source's real path goes into the names of its internal symbols.
    parts.source_digests.push_back(Hasher()
                                       .add(paths.stable(real_path(source).string()))
                                       .add(file_digest(source).value_or("unreadable"))
                                       .finish());
  }
  // The words of an options file are above, but its exact bytes may mean more to nvcc.
  for (const std::string& text : invocation.options_texts)
    parts.source_digests.push_back(digest_of(paths.stable(text)));
  return parts;
}

const std::optional<CacheHit>& CommandCache::find() {
  if (is_storable()) lookup_ = cache_.find(key_, context_, Sharing::Shared);
  return lookup_.hit;
}

std::optional<std::vector<Printed>> CommandCache::restore() const {
  CacheEntry entry = lookup_.hit->entry;
  if (entry.file_contents.size() != files_.size()) return std::nullopt;
  for (const auto& [index, target] : rule_targets_)
    entry.file_contents[index] =
        target + context_.paths().as_in_make_rules().real(entry.file_contents[index]);
  if (!restore_files(entry.file_contents, files_)) return std::nullopt;
  for (Printed& printed : entry.printed)
    printed = printed.rewritten([&](const std::string& text) { return context_.paths().real(text); });
  return std::move(entry.printed);
}

std::string CommandCache::explain_miss() {
  Hasher identity;
  identity.add("last compile");
  for (const Path& source : invocation_.cuda_sources())
    identity.add(context_.paths().stable(real_path(source).string()));
  const Digest name = identity.finish();
  const std::optional<std::string> last = LocalStorage::load(name);
  const Strings variables = context_.keyed_variables();
  cache_.local().save(name,
                      Packer().texts(parts_.words).texts(variables).texts(parts_.source_digests).take());

  if (lookup_.hit) return "the stored result was not used";
  if (!lookup_.change.empty()) return lookup_.change;
  if (!last) return "first compile";
  try {
    Unpacker fields(*last);
    std::optional<std::string> change = changed_option(fields.texts(), parts_.words);
    if (const auto other = changed_variable(fields.texts(), variables); !change) change = other;
    if (change) return context_.paths().real(replace_all(*change, std::string(1, '\0'), " "));
    const Strings digests = fields.texts();
    const Paths sources = invocation_.cuda_sources();
    const std::size_t index = std::ranges::mismatch(digests, parts_.source_digests).in1 - digests.begin();
    if (index < sources.size()) return formatted("{} changed", sources[index]);
  } catch (const std::out_of_range&) {
    return "the cache is damaged";
  }
  return files_.empty() ? "the command is never stored whole"
                        : "the last result was not kept, or another cukit made it";
}

std::string CommandCache::store(Dependencies dependencies, Products products, CacheEntry entry,
                                bool verifies) {
  const auto is_product = [&](const Path& file) { return products.contains(file); };
  if (!is_storable() || products.size() != files_.size() || !std::ranges::all_of(files_, is_product))
    return "its outputs do not follow from its arguments";
  if (key_parts(engine_.invocation_of(nvcc_.arguments)) != parts_)
    return "the input changed during the compile";
  // Two stages may have seen one file in two states.
  if (const std::optional<std::string> change = dependencies.check(context_).change)
    return *change + " during the compile";

  for (const Path& file : files_) {
    std::optional<std::string>& content = products.at(file);
    if (!content || !is_whole_output(file, *content)) return formatted("{} is not whole", file);
    entry.file_contents.push_back(*std::move(content));
  }
  for (const auto& [index, target] : rule_targets_) {
    std::string& rule = entry.file_contents[index];
    if (!starts_with_any(rule, {target + " : ", target + ": "}))
      return formatted("{} changed during the compile", files_[index]);
    rule = context_.paths().as_in_make_rules().stable(rule.substr(target.size()));
  }
  if (verifies && lookup_.hit) verify_same(lookup_.hit->entry, entry, files_);
  if (!std::ranges::all_of(entry.printed, &Printed::empty))
    dependencies.merge({.conditions = {context_.condition(Condition::Kind::Messages)}});
  for (Printed& printed : entry.printed)
    printed = printed.rewritten([&](const std::string& text) { return context_.paths().stable(text); });
  cache_.store(key_, dependencies, entry, Sharing::Shared);
  return "";
}

}  // namespace cukit
