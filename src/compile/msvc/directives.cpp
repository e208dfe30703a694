#include "compile/msvc/directives.hpp"

#include <array>

#include "base/source_lines.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// A directive, and the index of the text that holds it.
struct PlacedDirective : Directive {
  std::size_t text = 0;
};

std::optional<SoughtHeader> literal_name(std::string_view operand, std::size_t text) {
  const std::optional<HeaderName> header = leading_header_name(operand);
  if (!header) return std::nullopt;
  return SoughtHeader{.name = header->name, .is_quoted = header->is_quoted, .text = text};
}

class HeaderNameFinder {
 public:
  explicit HeaderNameFinder(const Strings& texts) {
    for (std::size_t index = 0; index < texts.size(); ++index) {
      for (Directive& directive : directives_in(texts[index]))
        directives_.push_back({std::move(directive), index});
    }
  }

  std::variant<SoughtHeaders, Uncacheable> find() {
    for (const PlacedDirective& directive : directives_) {
      if (directive.name == "embed" ||
          (directive.name == "pragma" && contains(directive.operand, "include_alias")))
        return Uncacheable{"a header uses #embed or include_alias"};
      if (directive.name == "include" || directive.name == "include_next") add_include(directive);
    }
    // A macro that wraps one of these joins the list.
    for (std::size_t done = 0; done < probes_.size();) {
      const std::string probe = probes_[done++];
      for (const PlacedDirective& directive : directives_) {
        if (!add_probes(directive, probe)) return Uncacheable{"__has_include takes its name from a macro"};
      }
    }
    return std::move(found_);
  }

 private:
  void add_include(const PlacedDirective& directive) {
    if (const std::optional<SoughtHeader> name = literal_name(directive.operand, directive.text)) {
      found_.names.insert(*name);
    } else {
      add_computed(leading_identifier(directive.operand), directive.text);
    }
  }

  // A macro with no definition belongs to a branch that was not taken.
  void add_computed(std::string_view macro, std::size_t text) {
    if (macro.empty() || !computed_.emplace(macro, text).second) return;
    for (const PlacedDirective& directive : directives_) {
      if (directive.name != "define" || leading_identifier(directive.operand) != macro) continue;
      const std::string_view body = trim(std::string_view(directive.operand).substr(macro.size()));
      if (const std::optional<SoughtHeader> name = literal_name(body, text)) {
        found_.names.insert(*name);
      } else if (body == leading_identifier(body)) {
        add_computed(body, text);
      } else {
        found_.computes_quoted_name = true;
      }
    }
  }

  // Returns false for a use whose name cannot be told.
  bool add_probes(const PlacedDirective& directive, const std::string& probe) {
    const bool defines = directive.name == "define";
    if (!defines && directive.name != "if" && directive.name != "elif") return true;
    const std::string_view line = directive.operand;
    const std::string macro(defines ? leading_identifier(line) : "");
    const bool has_parameters = defines && line.substr(macro.size()).starts_with('(');
    for (std::size_t at = line.find(probe, macro.size()); at != std::string::npos;
         at = line.find(probe, at + 1)) {
      if ((at > 0 && is_identifier_letter(line[at - 1])) || leading_identifier(line.substr(at)) != probe)
        continue;
      const std::string_view before = line.substr(0, line.substr(0, at).find_last_not_of("( \t") + 1);
      if (before.ends_with("defined")) continue;
      const std::string_view after = trim(line.substr(at + probe.size()));
      const std::string_view operand = after.starts_with('(') ? trim(after.substr(1)) : "";
      std::optional<SoughtHeader> name =
          has_parameters ? std::nullopt : literal_name(operand, directive.text);
      if (name) {
        name->is_probed = true;
        found_.names.insert(*name);
        continue;
      }
      // These are `#define HAS(name) __has_include(name)` and `#define HAS __has_include`.
      const std::string parameter = formatted("({})", leading_identifier(operand));
      const bool only_wraps =
          has_parameters ? line.substr(macro.size()).starts_with(parameter) && after.starts_with(parameter)
                         : defines && after.empty();
      if (!only_wraps) return false;
      if (!has(probes_, macro)) probes_.push_back(macro);
    }
    return true;
  }

  std::vector<PlacedDirective> directives_;
  Strings probes_ = {"__has_include", "__has_include_next"};
  std::set<std::pair<std::string, std::size_t>> computed_;
  SoughtHeaders found_;
};

}  // namespace

std::variant<SoughtHeaders, Uncacheable> header_names_in(const Strings& texts) {
  if (std::ranges::any_of(texts,
                          [](const std::string& text) { return text.find('\0') != std::string::npos; }))
    return Uncacheable{"a source is in UTF-16"};
  return HeaderNameFinder(texts).find();
}

Strings files_entered(std::string_view preprocessed) {
  Strings files;
  for (const std::string_view line : lines_of(preprocessed)) {
    // cl.exe keeps the indentation of the #include.
    const std::optional<LineMarker> marker = line_marker(trim(line), "#line ");
    if (marker && marker->line == 1 && !marker->file.empty() && !marker->file.starts_with('<'))
      files.push_back(replace_all(marker->file, "\\\\", "\\"));
  }
  return files;
}

bool holds_date_or_time(std::string_view preprocessed) {
  // 0 stands for a digit or a space, and a for any letter.
  constexpr std::array<std::string_view, 3> kShapes = {"00:00:00", "aaa 00 0000", "aaa aaa 00 00:00:00"};
  const auto fits = [](char shape, char letter) {
    if (shape == '0') return letter == ' ' || (letter >= '0' && letter <= '9');
    return shape == 'a' ? is_identifier_letter(letter) : shape == letter;
  };
  for (std::size_t at = preprocessed.find('"'); at != std::string::npos;
       at = preprocessed.find('"', at + 1)) {
    for (const std::string_view shape : kShapes) {
      const std::string_view text = preprocessed.substr(at + 1, shape.size());
      if (std::ranges::equal(shape, text, fits) && text.back() != ' ') return true;
    }
  }
  return false;
}

}  // namespace cukit
