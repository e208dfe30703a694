// Finds the headers and the API names that a C, C++ or CUDA source uses.
#include <array>
#include <set>

#include "base/text.hpp"
#include "compat/cuda_names.hpp"
#include "install/components.hpp"
#include "setup/project/needs.hpp"

namespace cukit {
namespace {

// A later release kept these names and gave them more parameters.
struct OldSignature {
  std::string_view function;
  int arguments;
};
constexpr auto kOldSignatures =
    std::to_array<OldSignature>({{"cuCtxCreate", 3}, {"cuGraphAddNode", 5}, {"cudaGraphAddNode", 5}});

// Comments become spaces, and line ends stay. So do literals, outside directives.
std::string code_of(std::string_view text) {
  std::string code(text);
  bool in_directive = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.front() == '#' || rest.front() == '\n') in_directive = rest.front() == '#';
    std::size_t length = 0;
    if (rest.starts_with("//")) length = rest.find('\n');
    if (rest.starts_with("/*")) length = rest.find("*/", 2);
    if (rest.starts_with("R\"("))
      length = rest.find(")\"") == std::string_view::npos ? rest.size() : rest.find(")\"") + 2;
    if (rest.front() == '"' && !in_directive)
      length = std::min(rest.find_first_of("\"\n", 1), rest.size()) + 1;
    const std::size_t end = at + std::min(length, rest.size());
    for (std::size_t blank = at; blank < end; ++blank) code[blank] = code[blank] == '\n' ? '\n' : ' ';
    at = std::max(at + 1, end) - 1;
  }
  return code;
}

// The text starts after a function's name. Returns zero if no call follows.
int count_arguments(std::string_view text) {
  if (!trim(text.substr(0, 8)).starts_with('(')) return 0;
  int depth = 0;
  int count = 1;
  for (const char letter : text) {
    if (letter == '(' || letter == '{') ++depth;
    if (letter == ',' && depth == 1) ++count;
    if ((letter == ')' || letter == '}') && --depth == 0) break;
  }
  return count;
}

class SourceReader {
 public:
  SourceReader(std::string_view text, const std::string& name, ProjectNeeds& needs)
      : code_(code_of(text)), name_(name), needs_(needs) {}

  void read() {
    const std::vector<std::string_view> lines = lines_of(code_);
    for (line_ = 1; line_ <= lines.size(); ++line_) {
      const std::string_view line = trim(lines[line_ - 1]);
      if (line.starts_with('#')) {
        read_directive(trim(line.substr(1)));
      } else if (!is_conditional()) {
        read_code(line);
      }
    }
  }

 private:
  bool is_conditional() const { return has(conditions_, true); }

  void read_directive(std::string_view directive) {
    const std::string_view word = leading_identifier(directive);
    const std::string_view rest = trim(directive.substr(word.size()));
    const std::string_view guard = std::exchange(tested_macro_, word == "ifndef" ? rest : "");
    if (word.starts_with("if")) conditions_.push_back(true);
    if (word == "endif" && !conditions_.empty()) conditions_.pop_back();
    if (word == "define") {
      own_macros_.insert(leading_identifier(rest));
      // An include guard is no condition.
      if (!guard.empty() && guard == leading_identifier(rest)) conditions_.back() = false;
    }
    if (word == "include" && rest.size() > 2) read_include(rest.substr(1, rest.find_first_of(">\"", 1) - 1));
  }

  void read_include(std::string_view header) {
    needs_.includes_fixed_path |= header.starts_with("/usr/local/cuda");
    // Projects often bring their own Thrust and CUB, whose headers lie in folders.
    if (!is_conditional() && !contains(header, "/") && starts_with_any(header, {"cuda", "nv"}))
      narrow_to(NameKind::Header, header, formatted("includes {}", header));
    if (const std::optional<Component> component = component_with_header(header)) {
      if (!has(needs_.included, component->name)) needs_.included.push_back(component->name);
    }
  }

  void narrow_to(NameKind kind, std::string_view name, const std::string& use) {
    const std::optional<NameSource> source = source_of(kind, name);
    if (!source) return;
    const std::string why = formatted("{}:{} {}", name_, line_, use);
    needs_.range.narrow({{source->first.value_or(Version()), why}, {source->last.value_or(Version()), why}});
  }

  void read_code(std::string_view line) {
    for (std::string_view previous; !line.empty();) {
      const std::string_view word = leading_identifier(line);
      const bool is_member = !word.empty() && *(word.data() - (word.data() == code_.data() ? 0 : 1)) == '.';
      line.remove_prefix(std::max<std::size_t>(word.size(), 1));
      if (word.empty()) continue;
      if (previous == "cudaDeviceProp") properties_.insert(word);
      if (is_member && properties_.contains(previous))
        narrow_to(NameKind::Identifier, formatted("cudaDeviceProp::{}", word),
                  formatted("reads cudaDeviceProp::{}", word));
      if ((word.starts_with("cu") || word.starts_with("npp")) && !own_macros_.contains(word))
        read_call(word, std::string_view(code_).substr(line.data() - code_.data()));
      previous = word;
    }
  }

  // Only calls count, so that a variable of the same name does not.
  void read_call(std::string_view function, std::string_view rest) {
    const int arguments = count_arguments(rest);
    if (arguments == 0) return;
    narrow_to(NameKind::Identifier, function, formatted("calls {}", function));
    for (const OldSignature& old : kOldSignatures) {
      if (old.function == function && old.arguments == arguments)
        narrow_to(NameKind::Identifier, formatted("{}()", function),
                  formatted("calls {} with {} arguments", function, arguments));
    }
  }

  std::string code_;
  const std::string& name_;
  ProjectNeeds& needs_;
  std::size_t line_ = 0;
  std::vector<bool> conditions_;  // for each open #if, whether it may leave its lines out
  std::string_view tested_macro_;
  std::set<std::string_view> own_macros_;
  std::set<std::string_view> properties_;  // the variables of type cudaDeviceProp
};

}  // namespace

void read_source(std::string_view text, const std::string& name, ProjectNeeds& needs) {
  // Most sources of a large project have nothing to do with CUDA.
  constexpr std::array kSigns = {"<cu", "\"cu", "cuda", "<nv", "\"nv", "npp", "nccl", "NvInfer"};
  if (std::ranges::any_of(kSigns, [&](const char* sign) { return long_text_contains(text, sign); }))
    SourceReader(text, name, needs).read();
}

}  // namespace cukit
