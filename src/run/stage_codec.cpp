#include "run/stage_codec.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "cache/generated_text.hpp"
#include "cache/output_files.hpp"

namespace cukit {
namespace {

constexpr std::string_view kScratchToken = "\1scratch\1";

bool is_text(std::string_view bytes) { return bytes.find('\0') == std::string_view::npos; }

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  if (long_text_contains(text, from)) text = replace_all(text, from, to);
  return text;
}

}  // namespace

StageCodec::StageCodec(const Stage& stage, const Context& context, Path scratch)
    : stage_(stage), context_(context), scratch_(std::move(scratch)) {}

// A root's name may also be the user's own text, so it is replaced only where a tool names a file.
std::string StageCodec::stable_text(std::string text) const {
  if (!is_text(text)) return text;
  text = with_replaced(std::move(text), scratch_.string(), kScratchToken);
  const PathMap& paths = context_.paths();
  return paths.empty() ? text
                       : with_file_names(text, [&](std::string_view line) { return paths.stable(line); });
}

std::string StageCodec::own_part(const std::string& variable) const {
  const auto found = stage_.command.environment.find(variable);
  if (found == stage_.command.environment.end() || !found->second) return "";
  const std::string inherited = context_.variable(variable);
  const std::string& value = *found->second;
  return value.ends_with(inherited) ? value.substr(0, value.size() - inherited.size()) : value;
}

Paths StageCodec::own_search_folders() const {
  return split_search_path(own_part("PATH") + ":" + own_part("LD_LIBRARY_PATH"));
}

Digest StageCodec::input_digest(InputFilter filter) const {
  Hasher inputs;
  for (const Path& input : stage_.inputs) {
    std::string text = read_file(input);
    if (filter == InputFilter::PreprocessedCode) text = without_line_numbers(text, stage_.records_lines);
    if (filter == InputFilter::HostCode) text = without_device_code(text, stage_.records_lines);
    inputs.add(stable_text(std::move(text)));
  }
  return inputs.finish();
}

Strings StageCodec::stable_arguments() const {
  Strings words;
  for (const std::string& word : stage_.command.arguments)
    words.push_back(replace_all(word, scratch_.string(), kScratchToken));
  for (const auto& [name, value] : stage_.command.environment) words.push_back(name + "=" + own_part(name));
  return context_.paths().stable_arguments(std::move(words));
}

Digest StageCodec::key(const Path& program) const {
  Hasher key;
  context_.add_to_key(key.add("stage").add(context_.paths().stable(program.string())), stable_arguments());
  return key.add(input_digest(stage_.filter)).finish();
}

CacheEntry StageCodec::entry_for(Strings contents, const Printed& printed) const {
  for (std::string& content : contents) content = stable_text(std::move(content));
  const Printed stable = printed.rewritten([&](const std::string& text) {
    return context_.paths().stable(replace_all(text, scratch_.string(), kScratchToken));
  });
  return {std::move(contents), {stable}, scratch_.filename().string()};
}

// Where a root keeps its real path, code can compute from that, as sizeof(__FILE__) does, and leave no trace.
std::vector<Condition> StageCodec::conditions_of_real_paths(const CacheEntry& entry) const {
  const PathMap& paths = context_.paths();
  if (std::ranges::all_of(paths.roots(), [](const Root& root) { return root.shown.has_value(); })) return {};
  std::vector<Condition> conditions;
  if (stage_.phase == Phase::Parsing)
    conditions = context_.roots_named_in(stable_text(read_file(stage_.inputs.front())));
  const bool leaves_no_source_text = stage_.tool == ToolKind::Preprocessor &&
                                     stage_.filter == InputFilter::Everything &&
                                     stage_.phase == Phase::Other && !stage_.outputs.empty();
  const bool writes_ptx = stage_.filter == InputFilter::PreprocessedCode && !entry.file_contents.empty();
  for (const Root& root : paths.roots()) {
    if (!root.shown &&
        (leaves_no_source_text ||
         (writes_ptx && long_text_contains(entry.file_contents.front(), paths.stable(root.folder)))))
      conditions.push_back(context_.condition(Condition::Kind::Roots, root.name));
  }
  return conditions;
}

bool StageCodec::names_a_root_both_ways() const {
  const std::vector<Root>& roots = context_.paths().roots();
  if (stage_.phase != Phase::Parsing || std::ranges::none_of(roots, &Root::has_stand_in)) return false;
  const std::string code = stable_text(read_file(stage_.inputs.front()));
  return std::ranges::any_of(roots, [&](const Root& root) {
    return root.has_stand_in() && long_text_contains(code, root.folder) &&
           long_text_contains(code, Path(*root.shown).parent_path().string());
  });
}

std::vector<Condition> StageCodec::conditions_of(const CacheEntry& entry) const {
  const PathMap& paths = context_.paths();
  bool records_folder = stage_.records_folder;
  // A full path that is left among the arguments, as in a macro, may name a header.
  std::vector<Condition> conditions = context_.roots_named_in(join(stable_arguments(), " "));
  for (std::size_t index = 0; index < entry.file_contents.size(); ++index) {
    const std::string& content = entry.file_contents[index];
    // A stage's .d file names real paths, but only cukit reads it.
    if (stage_.outputs[index].extension() != ".d") append(conditions, context_.roots_named_in(content));
    // cicc completes the relative names in line information.
    for (const std::string& folder : stage_.records_lines ? context_.working_folders() : Strings())
      records_folder =
          records_folder || long_text_contains(content, formatted("\"{}/", paths.stable(folder)));
  }
  // cicc has no map for file names, and what it computes from one need not show in its output.
  if (stage_.filter == InputFilter::PreprocessedCode && !paths.empty() &&
      asks_for_file_name(read_file(stage_.inputs.front()))) {
    conditions.push_back(context_.condition(Condition::Kind::Roots));
  }
  append(conditions, conditions_of_real_paths(entry));
  if (records_folder) conditions.push_back(context_.condition(Condition::Kind::WorkingFolder));
  return conditions;
}

bool StageCodec::restore(const CacheEntry& entry) const {
  if (entry.file_contents.size() != stage_.outputs.size()) return false;
  Strings contents;
  Paths files;
  for (std::size_t index = 0; index < stage_.outputs.size(); ++index) {
    const std::string& content = entry.file_contents[index];
    if (index == 0 ? stage_.caching == Caching::InPlace : content.empty()) continue;
    files.push_back(stage_.outputs[index]);
    contents.push_back(is_text(content)
                           ? context_.paths().real(with_replaced(content, kScratchToken, scratch_.string()))
                           : content);
  }
  return restore_files(contents, files);
}

Printed StageCodec::printed_by(const CacheEntry& entry) const {
  if (entry.printed.empty()) return {};
  return entry.printed.front().rewritten([&](const std::string& text) {
    return context_.paths().real(replace_all(text, kScratchToken, scratch_.string()));
  });
}

}  // namespace cukit
