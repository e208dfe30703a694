#include "compile/clang/passes.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "cache/storage/local_storage.hpp"
#include "compile/clang/preamble.hpp"
#include "compile/clang/translation.hpp"
#include "compile/dependency_file.hpp"

namespace cukit {
namespace {

constexpr std::string_view kOtherEngineNote =
    "note: this is Clang's verdict; if the code is meant for nvcc, use `--engine nvcc`\n";
constexpr std::string_view kPreambleSuffix = ".cukit-preamble";

std::string text_of(const Preamble& preamble) { return join(preamble.directives, "\n") + "\n"; }

// A precompiled header needs its text to stay where it was, so that is kept in the cache too.
Path file_of(const Preamble& preamble) {
  return LocalStorage::file_for(digest_of(text_of(preamble)), kPreambleSuffix);
}

Stage precompile_stage(const ClangPass& pass, const action::Precompile& action) {
  const std::string header = pass.output.string() + ".pch";
  const std::string rule = header + ".d";
  // The rule also lists headers that were only tested with __has_include. This lists those that were read.
  const std::string headers_read = header + ".read.d";
  Stage stage{.name = "precompile " + pass.side,
              .source = pass.source,
              .action = action,
              .command = pass.clang,
              .unkeyed_arguments = {"-o", header, "-MF", rule, "-Xclang", "-header-include-file", "-Xclang",
                                    headers_read},
              .outputs = {header, rule, headers_read},
              .weight = 10,
              .caching = Caching::InPlace,
              .tool = ToolKind::Preprocessor};
  append(stage.command.arguments, {"-fuse-cuid=none", "-fpch-instantiate-templates", "-Xclang",
                                   "-fno-pch-timestamp", "-S", "-Xclang", "-emit-pch", "-MD", "-MT", "job"});
  return stage;
}

std::optional<std::string> untrusted_header(const std::string& headers_read, Paths trusted_folders) {
  const Strings headers = split(headers_read, "\n");
  // Clang's own headers lie beside its wrapper for CUDA's.
  for (const Path header : headers) {
    if (header.filename() == "__clang_cuda_runtime_wrapper.h")
      trusted_folders.push_back(header.parent_path());
  }
  const auto is_trusted = [&](const std::string& header) {
    return is_trusted_header(header, trusted_folders);
  };
  const auto found = std::ranges::find_if_not(headers, is_trusted);
  return found == headers.end() ? std::nullopt : std::optional(*found);
}

// Gives nothing if the pass must run without the precompiled header.
std::optional<StageResult> compile_after_preamble(const std::string& head, const StageJob& job) {
  Stage stage = job.stage;
  Path header = stage.order_only_inputs.front();
  if (!is_file(header)) return std::nullopt;
  // In the cache, its name stands for its content, so the arguments are enough for a key.
  if (fs::is_symlink(header)) {
    header = fs::read_symlink(header);
  } else {
    stage.caching = Caching::Watched;
  }
  stage.keyed_elsewhere = {entries_folder()};
  append(stage.command.arguments,
         {"-include-pch", header.string(), "-Xclang", formatted("-preamble-bytes={},1", head.size())});
  StageResult result = without_nvcc([&] { return job.run(stage); });
  if (job.stop.stop_requested()) return result;

  const Preamble preamble = scan_preamble(head);
  const Path text = file_of(preamble);
  std::string& messages = result.printed.err;
  // The cache may have dropped either file just now. Errors in the source end with a count.
  const bool may_be_at_fault =
      result.exit_code != 0 && (!is_file(header) || !is_file(text) || contains(messages, header.string()) ||
                                !contains(messages, " generated"));
  const bool quotes_preamble =
      contains(replace_all(messages, formatted(" from {}:", text), ""), text.string());
  // A source that was saved meanwhile may have been entered at the wrong byte.
  if (may_be_at_fault || quotes_preamble || !try_read_file(stage.source).value_or("").starts_with(head))
    return std::nullopt;
  messages = with_source_places(messages, text, preamble, stage.source);
  return result;
}

// Every pass reads the whole source, so most warnings would come once for each. The first pass to have them
// leaves a folder that is named after them.
std::string unless_repeated(const std::string& warnings, const StageJob& job) {
  std::string text;
  for (const std::string_view line : lines_of(warnings)) {
    if (!contains(line, " generated when compiling for ")) text += formatted("{}\n", line);
  }
  const Path mark = job.runner.scratch() / ("warned-" + hash_of(job.stage.source.string() + text));
  return !text.empty() && fs::create_directory(mark) ? text : "";
}

}  // namespace

Paths ClangPass::make_rules() const {
  // Of a precompiled header's files, a pass lists only those that were read.
  Paths rules = {output.string() + ".d"};
  if (lists_system_headers) rules.emplace(rules.begin(), output.string() + ".pch.d");
  return rules;
}

std::vector<Stage> stages_of(const ClangPass& pass, const Paths& trusted_folders) {
  const bool needs_directives = std::ranges::any_of(pass.clang.arguments, [](const std::string& word) {
    return matches_any_glob(word, clang_facts().options_without_preamble);
  });
  const auto is_wanted = [&](const std::string& name) {
    return !needs_directives && names_trusted_header(name, trusted_folders);
  };
  // Even with an empty head, Clang's own CUDA headers are worth precompiling.
  std::string head = read_file(pass.source);
  head.resize(scan_preamble(head, is_wanted).bytes);
  const Stage precompile = precompile_stage(pass, {head, trusted_folders});
  const Path rule = pass.make_rules().back();
  Stage compile{.name = "clang " + pass.side,
                .source = pass.source,
                .action = action::CompileWithClang{head},
                .command = pass.clang,
                .inputs = {pass.source},
                .order_only_inputs = {precompile.outputs.front()},
                .outputs = {pass.output, rule},
                .weight = 10,
                .caching = Caching::Local,
                .tool = ToolKind::Preprocessor,
                .records_folder = any_starts_with(pass.clang.arguments, {"-g"})};
  append(compile.command.arguments, pass.own_arguments);
  append(compile.command.arguments, {pass.lists_system_headers ? "-MD" : "-MMD", "-MT", "job", "-MF",
                                     rule.string(), "-S", pass.source.string(), "-o", pass.output.string()});
  return {precompile, compile};
}

StageResult perform(const action::Precompile& action, const StageJob& job) {
  if (!job.runner.keeps_results()) return {.work = Work::Skipped, .why = "the cache is off"};
  Stage stage = job.stage;
  const auto give_up = [&](std::string why) {
    for (const Path& output : stage.outputs) fs::remove(output);
    return StageResult{.work = Work::Skipped, .why = std::move(why)};
  };
  const Preamble preamble = scan_preamble(action.head);
  const Path text = file_of(preamble);
  if (try_read_file(text) != text_of(preamble) && !write_cache_file(text, text_of(preamble)))
    return give_up("the cache cannot be written");
  os::touch(text);
  stage.command.arguments.push_back(text.string());
  stage.keyed_elsewhere = {entries_folder()};
  StageResult result = without_nvcc([&] { return job.run(stage); });
  // The pass then gives any messages, with the source's own lines.
  if (result.exit_code != 0 || !result.printed.empty())
    return give_up("the includes could not be precompiled");
  if (const auto header = untrusted_header(read_file(stage.outputs.back()), action.trusted_folders))
    return give_up(formatted("{} is not a standard or toolkit header", *header));
  if (result.why == kNewInput) result.why = "new includes or options";
  if (is_reused(result)) result.why = "same includes";
  return result;
}

StageResult perform(const action::CompileWithClang& action, const StageJob& job) {
  std::optional<StageResult> result = compile_after_preamble(action.head, job);
  if (!result) result = without_nvcc([&] { return job.run(job.stage); });
  std::string& messages = result->printed.err;
  messages =
      result->exit_code == 0 ? unless_repeated(messages, job) : messages + std::string(kOtherEngineNote);
  return *std::move(result);
}

Paths files_read(const Paths& make_rules) {
  Paths files;
  for (const Path& rule : make_rules) append(files, parse_make_rule(read_file_if_present(rule).value_or("")));
  // A preamble's file is part of the cache, and stands for lines of the source.
  std::erase_if(files, [](const Path& file) { return file.string().ends_with(kPreambleSuffix); });
  return files;
}

StageResult without_nvcc(const std::function<StageResult()>& work) {
  try {
    return work();
  } catch (const NeedsNvcc& trouble) {
    return {1, {.err = formatted("error: {}\n", trouble.what())}};
  }
}

}  // namespace cukit
