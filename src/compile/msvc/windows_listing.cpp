#include "compile/msvc/windows_listing.hpp"

#include <array>

#include "base/facts.hpp"
#include "base/text.hpp"
#include "base/windows_words.hpp"

namespace cukit {
namespace {

bool is_cl_option(std::string_view word) { return word.starts_with('-') || word.starts_with('/'); }

// nvcc.exe spells its temporary folder in three ways.
std::string with_one_spelling(std::string_view text, const Path& scratch) {
  const std::string folder = scratch.string();
  const std::string plain = replace_all(text, replace_all(folder, "/", "\\"), folder);
  return without_process_id(replace_all(plain, folder + "\\", folder + "/"), folder);
}

// Under --threads nvcc collects each tool's output in files; cukit does that itself.
std::string_view without_collection(std::string_view line, const Path& scratch) {
  if (line.ends_with("_stderr")) line = line.substr(0, line.rfind(" 2>" + scratch.string()));
  if (line.ends_with("_stdout")) line = line.substr(0, line.rfind(" > " + scratch.string()));
  return trim(line);
}

// Gives nothing if cmd.exe would do more than start a program. It knows no escape for a quote.
std::optional<Strings> cmd_words(std::string_view line) {
  bool in_quotes = false;
  for (const char letter : line) {
    if (letter == '"') in_quotes = !in_quotes;
    if (letter == '%' || (!in_quotes && has(std::string_view("&|<>^"), letter))) return std::nullopt;
  }
  return windows_words(line);
}

// Gives nothing for a command that neither preprocesses nor compiles one source.
std::optional<Strings> in_gcc_order(const Strings& words, std::string output) {
  Strings ordered = {words.front()};
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (word.starts_with("-Fo") && output.empty()) {
      output = word.substr(3);
      continue;
    }
    ordered.push_back(word);
    const bool takes_next =
        is_cl_option(word) && has(std::array{"D", "U", "I", "FI", "external:I", "wd", "we"}, word.substr(1));
    if (takes_next && index + 1 < words.size()) ordered.back() += words[++index];
  }
  // cl.exe adds .obj to a name that has no ending.
  if (!Path(output).has_extension()) return std::nullopt;
  append(ordered, {"-o", output});
  return ordered;
}

class WindowsListingReader {
 public:
  explicit WindowsListingReader(const Path& scratch) : scratch_(scratch) {}

  std::optional<Passthrough> read(std::string_view line) {
    if (!line.starts_with("#$ ")) {
      // nvcc.exe prints each source's name.
      if (!line.starts_with("nvcc warning") && line.find_first_of(":=\\") != std::string_view::npos)
        return Passthrough{"unknown text in the plan"};
      listing_.warnings.append(line).append("\r\n");
      return std::nullopt;
    }
    line.remove_prefix(3);
    if (const std::string_view name = leading_identifier(line); line.substr(name.size()).starts_with('=')) {
      if (name.empty() || !listing_.commands.empty()) return Passthrough{"unknown step in the plan"};
      assign_listed_variable(listing_, line);
      return std::nullopt;
    }
    line = without_collection(line, scratch_);
    if (line.starts_with("erase " + scratch_.string())) return std::nullopt;
    if (line.starts_with("--")) return add_dependency_step(listing_, line);
    if (starts_with_any(line, {"nvlink ", "lib ", "link "}) || contains(line, " -Fe\""))
      return Passthrough{"a link on Windows"};
    return add_command(std::string(line));
  }

  Listing take() { return std::move(listing_); }

 private:
  std::optional<Passthrough> add_command(std::string line) {
    // cmd.exe takes off an outer pair of quotes.
    if (line.starts_with("\"\"") && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    const auto cicc = listing_.variables.find("CICC_PATH");
    if (cicc != listing_.variables.end())
      line = replace_all(line, "%CICC_PATH%\\", cicc->second.value_or("") + "/");
    const bool is_cl = starts_with_any(line, {"cl.exe ", "cl "});
    std::string output;
    if (const std::size_t at = is_cl ? line.find(" > \"") : std::string::npos; at != std::string::npos) {
      output = line.substr(at + 4, line.find('"', at + 4) - at - 4);
      line.erase(at, output.size() + 5);
    }
    std::optional<Strings> words = contains(output, "%") ? std::nullopt : cmd_words(line);
    if (!words || words->empty()) return Passthrough{"shell syntax in the plan"};
    // Windows allows 32,767 characters, and nvcc would give cl.exe a response file.
    constexpr std::size_t kLongestLine = 30'000;
    if (line.size() > kLongestLine) return Passthrough{"a command is too long"};
    if (is_cl) words = in_gcc_order(*words, output);
    if (!words) return Passthrough{"unknown step in the plan"};
    // A temporary folder that nvcc has spelled in yet another way would pass for the user's.
    const auto is_astray = [&](const std::string& word) {
      return contains(word, "tmpxft_") && !word.starts_with("tmpxft_") && !contains(word, scratch_.string());
    };
    if (std::ranges::any_of(*words, is_astray)) return Passthrough{"unknown file in the plan"};
    return add_tool_step(listing_, {.words = *std::move(words), .line = std::move(line)}, scratch_);
  }

  const Path& scratch_;
  Listing listing_;
};

}  // namespace

OrPassthrough<Listing> parse_windows_listing(std::string_view text, const Path& scratch) {
  WindowsListingReader reader(scratch);
  for (const std::string& line : split(with_one_spelling(text, scratch), "\r\n")) {
    if (std::optional<Passthrough> declined = reader.read(line)) return *declined;
  }
  return reader.take();
}

bool is_plain_cl_word(const std::string& word) {
  static const Strings kPatterns = [] {
    const toml::table facts = load_facts("cl_options");
    return TomlReader(facts).texts("plain");
  }();
  return is_cl_option(word) && std::ranges::any_of(kPatterns, [&](const std::string& pattern) {
           return matches_glob(std::string_view(word).substr(1), pattern);
         });
}

Strings cl_values(const Strings& words, std::string_view option) {
  Strings values;
  for (const std::string& word : words) {
    if (is_cl_option(word) && std::string_view(word).substr(1).starts_with(option))
      values.push_back(word.substr(1 + option.size()));
  }
  return values;
}

}  // namespace cukit
