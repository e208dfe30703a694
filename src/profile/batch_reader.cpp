#include "profile/batch_reader.hpp"

#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/windows_words.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Stands for the batch file's own arguments once its line is expanded.
constexpr char kPassedArgument = '\x01';
constexpr std::size_t kLongestBatchLine = 8191;

// The commands of a line, without carets and redirections.
Strings commands_in(std::string_view line) {
  Strings commands(1);
  bool in_quotes = false;
  bool redirected = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string& command = commands.back();
    const char letter = line[at];
    if (letter == '"') in_quotes = !in_quotes;
    if (in_quotes || !has(std::string_view("^&|<>"), letter)) {
      if (!redirected) command += letter;
    } else if (letter == '^') {
      command += line.substr(++at, 1);
    } else if (letter == '<' || letter == '>') {
      if (command.ends_with(" 1") || command.ends_with(" 2")) command.pop_back();
      if (line.substr(at + 1).starts_with('&')) ++at;
      redirected = true;
    } else {
      commands.emplace_back();
      redirected = false;
    }
  }
  return commands;
}

std::string without_quotes(std::string_view text) { return replace_all(trim(text), "\"", ""); }

class BatchReader {
 public:
  explicit BatchReader(Path file) : file_(std::move(file)) {}

  // True once nvcc has been reached.
  bool read_line(std::string_view line, int number) {
    line_ = number;
    return std::ranges::any_of(commands_in(expanded(line)),
                               [&](const std::string& command) { return follow(command); });
  }

  const BatchRecipe& recipe() const { return recipe_; }

 private:
  std::string value_of(const std::string& name) const {
    const auto own = variables_.find(lower_case(name));
    return own != variables_.end() ? own->second : os::variable(name).value_or("");
  }

  // Takes what follows a % from `rest`, and gives what it stands for.
  std::string take_expansion(std::string_view& rest) const {
    const auto take = [&](std::size_t length, std::string value) {
      rest.remove_prefix(std::min(length, rest.size()));
      return value;
    };
    if (rest.starts_with('%')) return take(1, "%");
    if (lower_case(rest.substr(0, 4)) == "~dp0") return take(4, (file_.parent_path() / "").string());
    if (rest.starts_with('~'))
      return take(std::min(rest.find_first_of("0123456789"), rest.size()) + 1, {kPassedArgument});
    if (rest.find_first_of("*0123456789") == 0) return take(1, {kPassedArgument});
    const std::size_t end = rest.find('%');
    return end == std::string_view::npos ? "" : take(end + 1, value_of(std::string(rest.substr(0, end))));
  }

  std::string expanded(std::string_view line) const {
    std::string result;
    while (!line.empty()) {
      const char letter = line.front();
      line.remove_prefix(1);
      result += letter == '%' ? take_expansion(line) : std::string{letter};
      if (result.size() > kLongestBatchLine * 4) {
        throw Error(formatted("{}:{}: the line is longer than cmd.exe allows", file_, line_), "shorten it");
      }
    }
    return result;
  }

  void assign(std::string_view text) {
    if (text.starts_with('"')) text = text.substr(1, text.rfind('"') - 1);
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) return;
    const std::string name = lower_case(text.substr(0, equals));
    variables_[name] = text.substr(equals + 1);
    if (has(std::array{"include", "lib", "cl", "_cl_"}, name) || name.starts_with("nvcc_")) {
      leave_out(formatted("set {}", text.substr(0, equals)));
    }
  }

  void leave_out(std::string_view command) {
    recipe_.notes.push_back(formatted("{}:{}: a profile has no place for `{}`", file_, line_,
                                      replace_all(command, std::string{kPassedArgument}, "%*")));
  }

  BatchCall call_of(std::string_view command) const {
    Strings words = windows_words(command);
    std::erase_if(words, [](const std::string& word) { return word == std::string{kPassedArgument}; });
    BatchCall call{.folders = folders_.empty() ? Strings() : Strings{folders_.back()}, .line = line_};
    if (words.empty()) return call;
    call.name = words.front();
    call.arguments.assign(words.begin() + 1, words.end());
    for (const std::string& folder : split(value_of("PATH"), ";"))
      call.folders.push_back(without_quotes(folder));
    return call;
  }

  bool run(std::string_view command, bool called) {
    BatchCall call = call_of(command);
    const std::string name = lower_case(call.name.substr(call.name.find_last_of("\\/") + 1));
    if (name == "nvcc" || name == "nvcc.exe") {
      if (contains(join(call.arguments, " "), std::string{kPassedArgument})) {
        throw Error(formatted("{}:{}: nvcc's arguments are built from the file's own", file_, line_),
                    "pass them on whole, as %* or %1 %2, and import the file again");
      }
      recipe_.nvcc = std::move(call);
      return true;
    }
    if (called || name.ends_with(".bat") || name.ends_with(".cmd")) {
      recipe_.scripts.push_back(std::move(call));
    } else {
      leave_out(command);
    }
    return false;
  }

  bool follow(std::string_view command) {
    command.remove_prefix(std::min(command.find_first_not_of("@ \t"), command.size()));
    const std::size_t end = std::min(command.find_first_of(" \t="), command.size());
    const std::string verb = lower_case(command.substr(0, end));
    const std::string_view rest =
        command.substr(std::min(command.find_first_not_of(" \t=", end), command.size()));
    if (verb == "set") {
      assign(rest);
    } else if (verb == "path") {
      variables_["path"] = rest;
    } else if (verb == "pushd" || verb == "cd") {
      folders_.push_back(without_quotes(lower_case(rest).starts_with("/d ") ? rest.substr(3) : rest));
    } else if (verb == "popd") {
      if (!folders_.empty()) folders_.pop_back();
    } else if (verb == "if" || verb == "for" || verb == "goto") {
      reject_choice_of_tools(command);
    } else if (!has(std::array{"", ")", "echo.", "echo", "setlocal", "endlocal", "chcp", "cls", "title",
                               "exit", "pause", "rem"},
                    verb)) {
      return run(verb == "call" ? rest : command, verb == "call");
    }
    return false;
  }

  // A condition may check for errors; one that picks the tools would have to be guessed at.
  void reject_choice_of_tools(std::string_view command) const {
    const std::string text = lower_case(trim(command));
    const bool opens_block = text.ends_with('(');
    const bool checks_errors =
        contains(text, "errorlevel") || contains(text, "cukit_") || contains(text, " goto no_compiler");
    if (checks_errors || (!opens_block && (contains(text, " exit") || contains(text, " echo")))) return;
    throw Error(
        formatted("{}:{}: cukit cannot follow `if`, `for` or `goto` before nvcc", file_, line_),
        "keep only the lines that apply to this machine, or run `cukit config --cuda PATH --host PATH`");
  }

  Path file_;
  int line_ = 0;
  std::map<std::string, std::string> variables_;
  Strings folders_;
  BatchRecipe recipe_;
};

// These may be in any code page.
bool is_comment_or_message(std::string_view line) {
  const std::string start = lower_case(line.substr(std::min(line.find_first_not_of("@ \t"), line.size())));
  return start.starts_with(':') || start.starts_with("rem ") ||
         (start.starts_with("echo ") && !contains(start, "&"));
}

// Pasted from a web page or a terminal. cmd.exe would stumble over them too.
bool has_invisible_letter(std::string_view line) {
  return contains(line, "\xC2\xA0") ||
         std::ranges::any_of(line, [](unsigned char letter) { return letter < ' ' && letter != '\t'; });
}

bool is_utf8_text(std::string_view text) {
  try {
    return !nlohmann::json(text).dump().empty() && !has(text, '\0');
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

}  // namespace

BatchRecipe read_batch(std::string_view text, const Path& file) {
  BatchReader reader(file);
  std::string whole;
  int number = 0;
  for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
    ++number;
    whole += line;
    if (whole.ends_with('^')) {
      whole.pop_back();
      continue;
    }
    if (!is_comment_or_message(whole) && !is_utf8_text(whole)) {
      throw Error(formatted("{}:{}: the line is not UTF-8 text", file, number), "save the file as UTF-8");
    }
    if (contains(whole, "\r") || (!is_comment_or_message(whole) && has_invisible_letter(whole))) {
      throw Error(formatted("{}:{}: the line holds a no-break space, a lone CR or another control character",
                            file, number),
                  "type it again with plain spaces, and save the file with Windows line ends");
    }
    if (!is_comment_or_message(whole) && reader.read_line(whole, number)) return reader.recipe();
    whole.clear();
  }
  throw Error(formatted("{} never runs nvcc", file),
              "import the batch file that does, or run `cukit config --cuda PATH --host PATH`");
}

}  // namespace cukit
