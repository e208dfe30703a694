#include "run/warm/host_cut.hpp"

#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"

namespace cukit {
namespace {

// Follows brackets, conditionals and pragmas line by line.
class Nesting {
 public:
  void read(std::string_view line) {
    if (const std::optional<Directive> directive = directive_in(line)) return read_directive(*directive);
    if (conditionals_ == 0 && !trim(line).empty()) read_code(trim(line));
  }

  bool is_between_declarations() const {
    return !cannot_cut_ && brackets_ == 0 && conditionals_ == 0 && pushes_ == 0 &&
           (last_ == ';' || last_ == '}');
  }
  const std::string& pragmas() const { return pragmas_; }

 private:
  void read_code(std::string_view code) {
    for (std::size_t at = 0; at < code.size(); at = end_of_piece(code, at)) {
      if (contains("({[", code.substr(at, 1))) ++brackets_;
      if (contains(")}]", code.substr(at, 1))) --brackets_;
    }
    last_ = code.back();
  }

  void read_directive(const Directive& directive) {
    if (directive.name.starts_with("if")) ++conditionals_;
    if (directive.name == "endif") --conditionals_;
    const Strings words = split(directive.operand, " (),\"");
    if (directive.name != "pragma" || words.empty() || conditionals_ > 0) return;
    const std::string& name = words[0] == "GCC" && words.size() > 1 ? words[1] : words[0];
    const int step = has(words, "push") || name == "push_options" ? 1
                     : has(words, "pop") || name == "pop_options" ? -1
                                                                  : 0;
    if (name == "diagnostic") return read_diagnostic(words, step);
    pushes_ += step;
    const bool is_local =
        has(Strings{"unroll", "ivdep", "nv_exec_check_disable", "hd_warning_disable"}, name);
    const bool is_undone_by_pop = pushes_ > 0 && has(Strings{"target", "optimize", "pack"}, name);
    cannot_cut_ = cannot_cut_ || (step == 0 && !is_local && !is_undone_by_pop);
  }

  void read_diagnostic(const Strings& words, int step) {
    diagnostic_pushes_ += step;
    // A pop without a push undoes every pragma before it.
    cannot_cut_ = cannot_cut_ || diagnostic_pushes_ < 0;
    if (step != 0) return;
    // A warning that a pragma turns on could be missed. One that it turns off only causes a fresh run.
    if (!has(words, "ignored") || !words.back().starts_with("-W")) {
      cannot_cut_ = true;
    } else if (diagnostic_pushes_ == 0) {
      pragmas_ += formatted("#pragma GCC diagnostic ignored \"{}\"\n", words.back());
    }
  }

  int brackets_ = 0;
  int conditionals_ = 0;
  int pushes_ = 0;
  int diagnostic_pushes_ = 0;  // PyTorch leaves some open, which is harmless
  bool cannot_cut_ = false;    // a pragma that a precompiled header would lose is in force from here on
  char last_ = 0;
  std::string pragmas_;
};

// Numbers the local labels in the order of their first use. Those of constants can reach an object, and stay.
std::string with_labels_in_order(std::string_view assembly) {
  std::unordered_map<std::string_view, std::size_t> numbers;
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = assembly.find(".L"); at != std::string_view::npos; at = assembly.find(".L", at + 2)) {
    const std::string_view label = leading_identifier(assembly.substr(at + 1));
    if (label.starts_with("LC") && parse_integer(label.substr(2))) continue;
    result.append(assembly.substr(copied, at - copied));
    result.append(formatted(".L{}", numbers.try_emplace(label, numbers.size()).first->second));
    copied = at + 1 + label.size();
  }
  return result.append(assembly.substr(copied));
}

}  // namespace

std::optional<HostCut> host_cut(std::string_view generated, std::string_view preprocessed, const Cut& cut) {
  std::unordered_set<std::string_view> tail_files;
  for (const LineMarker& marker : markers_in(preprocessed.substr(cut.offset))) tail_files.insert(marker.file);
  for (const LineMarker& marker : markers_in(preprocessed.substr(0, cut.offset)))
    tail_files.erase(marker.file);
  Nesting nesting;
  std::optional<HostCut> best;
  std::string_view file;
  for (const std::string_view line : logical_lines(generated)) {
    const std::optional<LineMarker> marker = line_marker(line);
    if (!marker) {
      nesting.read(line);
      continue;
    }
    // The tail must start by naming its file.
    if (!marker->file.empty()) file = marker->file;
    if (!marker->file.empty() && nesting.is_between_declarations())
      best = {static_cast<std::size_t>(line.data() - generated.data()), nesting.pragmas()};
    const auto open = std::ranges::find(cut.open_files, file, &OpenFile::name);
    // cudafe++ gives its own preamble the main file's first line.
    const bool is_tail = open == cut.open_files.end() ? tail_files.contains(file)
                                                      : marker->line >= open->next_line && best.has_value();
    if (is_tail) break;
  }
  return best && best->offset >= generated.size() / 4 ? best : std::nullopt;
}

bool is_same_assembly(std::string_view one, std::string_view other) {
  return with_labels_in_order(one) == with_labels_in_order(other);
}

}  // namespace cukit
