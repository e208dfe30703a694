#include "compile/split_engine.hpp"

#include "base/memo.hpp"
#include "base/text.hpp"
#include "profile/profile.hpp"
#include "run/split.hpp"

namespace cukit {
namespace {

// With one thread, cicc would not divide the module and ptxas would order its symbols differently. The output
// would then depend on how busy the machine is.
constexpr unsigned kFewestThreads = 2;

bool offers_split(const Path& program, const os::EnvironmentChanges& environment) {
  const os::Command help{program, {"--help"}, environment};
  const auto trial = [&] {
    const os::Completed run = os::capture(help);
    return run.succeeded() ? std::optional(contains(run.out, formatted("-{} ", kSplitOption))) : std::nullopt;
  };
  return Memo("split", KeyBuilder().add_stamp(program_file(help))).recall_or_try(trial).value_or(false);
}

}  // namespace

Strings SplitEngine::key_words(const Invocation& invocation) const {
  Strings words = engine_->key_words(invocation);
  words.push_back(formatted("CUKIT_SPLIT={}", split_name(split_)));
  return words;
}

OrPassthrough<Plan> SplitEngine::plan(const Invocation& invocation, Runner& runner) {
  OrPassthrough<Plan> planned = engine_->plan(invocation, runner);
  auto* const plan = std::get_if<Plan>(&planned);
  if (plan == nullptr || invocation.has("--split-compile") || invocation.has("--split-compile-extended"))
    return planned;
  for (Stage& stage : plan->stages) {
    const bool is_cicc = split_ == Split::All && stage.command.program.stem() == "cicc";
    const auto names_option = [](const std::string& word) { return contains(word, kSplitOption); };
    if ((stage.tool != ToolKind::Ptxas && !is_cicc) ||
        std::ranges::any_of(stage.command.arguments, names_option))
      continue;
    // cicc has no help of its own.
    const Path& asked = is_cicc ? nvcc_ : stage.command.program;
    if (offers_split(asked, stage.command.environment)) stage = split_stage(std::move(stage), kFewestThreads);
  }
  return planned;
}

}  // namespace cukit
