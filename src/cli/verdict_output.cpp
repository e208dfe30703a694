#include "cli/verdict_output.hpp"

#include "base/text.hpp"
#include "cli/inventory_json.hpp"
#include "detect/names.hpp"

namespace cukit::cli {
namespace {

constexpr std::string_view kVerdictLegend =
    "with flags: cukit adds them; forced: only with -allow-unsupported-compiler, and unsupported";

std::string verdict_word(const Verdict& verdict) {
  std::string word(name_of(verdict.outcome));
  if (verdict.outcome == Outcome::WorksWithFlags) word = verdict.needs_consent() ? "forced" : "with flags";
  return verdict.probed ? word : word + " (prediction)";
}

std::string styled_verdict_word(const Verdict& verdict) {
  const Style style = verdict.outcome == Outcome::Fails              ? Style::Bad
                      : verdict.usable() && !verdict.needs_consent() ? Style::Good
                                                                     : Style::Warning;
  return styled(verdict_word(verdict), style);
}

// Compilers down the side, since there are usually more of them.
std::vector<Strings> verdict_grid(const std::vector<JudgedPair>& pairs, std::size_t hosts_each,
                                  std::string (*word_for)(const Verdict&)) {
  std::vector<Strings> rows(hosts_each + 1);
  rows[0] = {""};
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    Strings& row = rows[1 + index % hosts_each];
    if (index % hosts_each == 0) rows[0].push_back(title_of(pairs[index].toolkit));
    if (row.empty()) row.push_back(title_of(pairs[index].host));
    row.push_back(word_for(pairs[index].verdict));
  }
  return rows;
}

bool deserves_note(const JudgedPair& pair, std::size_t count) {
  return count == 1 || pair.verdict.outcome != Outcome::Works || !pair.verdict.supported;
}

bool needs_legend(const std::vector<JudgedPair>& pairs) {
  return std::ranges::any_of(pairs,
                             [](auto& pair) { return pair.verdict.outcome == Outcome::WorksWithFlags; });
}

std::string as_markdown_text(std::string_view text) {
  std::string escaped;
  bool in_code = false;
  for (const char letter : text) {
    if (letter == '`') in_code = !in_code;
    if (!in_code && contains("\\*_<|[", {&letter, 1})) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

Json json_of(const JudgedPair& pair) {
  const Verdict& verdict = pair.verdict;
  return {{"toolkit", json_of(pair.toolkit)},
          {"host", json_of(pair.host)},
          {"supported", verdict.supported},
          {"probed", verdict.probed},
          {"verdict", name_of(verdict.outcome)},
          {"flags", verdict.flags},
          {"reason", verdict.reason},
          {"fix", verdict.fix},
          {"needs_consent", verdict.needs_consent()},
          {"cause", verdict.cause},
          {"log", verdict.log}};
}

std::string verdicts_as_text(const std::vector<JudgedPair>& pairs, std::size_t hosts_each) {
  Strings blocks;
  if (pairs.size() > 1) {
    std::vector<Strings> grid = verdict_grid(pairs, hosts_each, styled_verdict_word);
    for (std::size_t index = 0; index < hosts_each; ++index) {
      grid[index + 1].push_back(styled(pairs[index].host.path.string(), Style::Dim));
    }
    blocks.push_back(aligned_table(grid));
    if (needs_legend(pairs)) blocks.push_back(styled(kVerdictLegend, Style::Dim));
  }
  for (const JudgedPair& pair : pairs) {
    if (!deserves_note(pair, pairs.size())) continue;
    const Verdict& verdict = pair.verdict;
    std::string note = formatted("{}: {}\n  {}", pair_title(pair.toolkit, pair.host),
                                 styled_verdict_word(verdict), verdict.reason);
    if (!verdict.flags.empty()) note += "\n  flags: " + join(verdict.flags, " ");
    if (!verdict.fix.empty()) note += "\n  fix: " + verdict.fix;
    blocks.push_back(std::move(note));
  }
  return join(blocks, "\n\n");
}

std::string verdicts_as_markdown(const std::vector<JudgedPair>& pairs, std::size_t hosts_each) {
  std::vector<Strings> grid = verdict_grid(pairs, hosts_each, verdict_word);
  grid.insert(grid.begin() + 1, Strings(grid[0].size(), "---"));
  Strings lines;
  for (const Strings& row : grid) lines.push_back(formatted("| {} |", join(row, " | ")));
  if (needs_legend(pairs)) append(lines, {"", std::string(kVerdictLegend)});
  lines.emplace_back();
  for (const JudgedPair& pair : pairs) {
    if (!deserves_note(pair, pairs.size())) continue;
    const Verdict& verdict = pair.verdict;
    std::string note =
        formatted("- **{}**: {}.", pair_title(pair.toolkit, pair.host), as_markdown_text(verdict.reason));
    if (!verdict.flags.empty()) note += formatted(" Flags: `{}`.", join(verdict.flags, " "));
    if (!verdict.fix.empty()) note += formatted(" Fix: {}.", as_markdown_text(verdict.fix));
    lines.push_back(std::move(note));
  }
  return std::string(trim(join(lines, "\n")));
}

}  // namespace cukit::cli
