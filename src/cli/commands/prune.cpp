#include "upkeep/prune.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"

namespace cukit::cli {
namespace {

// Installs are listed by name, and the rest by kind. Returns the bytes in all.
std::uint64_t print_leftovers(const std::vector<Leftover>& leftovers) {
  using Kind = Leftover::Kind;
  std::vector<Strings> rows;
  std::map<Kind, std::pair<std::size_t, std::uint64_t>> totals;
  std::uint64_t all = 0;
  for (const Leftover& leftover : leftovers) {
    if (leftover.kind == Kind::Install)
      rows.push_back({leftover.path.filename().string(), readable_size(leftover.bytes)});
    ++totals[leftover.kind].first;
    totals[leftover.kind].second += leftover.bytes;
    all += leftover.bytes;
  }
  for (const auto& [kind, title] : {std::pair(Kind::Download, "unfinished downloads and old indexes"),
                                    {Kind::Shim, "shims"},
                                    {Kind::Record, "records of projects and environments"}}) {
    if (totals.contains(kind))
      rows.push_back({formatted("{} ({})", title, totals[kind].first), readable_size(totals[kind].second)});
  }
  print_line("Unused:\n" + aligned_table(rows, "  "));
  if (totals.contains(Kind::Install)) {
    print_warning(
        "a program that loads libraries from one of these will no longer start. cukit has checked those that "
        "`cukit exec` built; `cukit inspect` shows where any other looks");
  }
  return all;
}

int run_prune(const Arguments& arguments) {
  const PrunePlan plan = plan_prune();
  for (const auto& [id, reason] : plan.kept) print_note(formatted("{} stays: {}", id, reason));
  if (plan.leftovers.empty()) {
    print_note("There is nothing to free.");
    return 0;
  }
  const std::string size = readable_size(print_leftovers(plan.leftovers));
  if (arguments.has("--dry-run")) {
    print_note(formatted("This was a dry run: it would free {}.", size));
    return 0;
  }
  if (!arguments.has("--yes") && !confirm(formatted("Remove these, and free {}?", size), false))
    throw Error("nothing was removed", can_ask() ? "" : "there is no terminal at which to ask; pass --yes");
  carry_out(plan, print_note);
  print_note(formatted("Freed {}.", size));
  return 0;
}

Command describe_prune() {
  return {
      .name = "prune",
      .topic = Topic::Install,
      .summary = "Free the toolkits, compilers, shims and downloads that nothing uses",
      .example = "cukit prune --dry-run",
      .options = {{"--dry-run", "", "show what would go, and stop"},
                  {"--yes", "", "remove without asking", {}, "-y"}},
      .run = run_prune,
  };
}

const Registration kPruneCommand(describe_prune);

}  // namespace
}  // namespace cukit::cli
