#include "compile/clang/translation.hpp"

#include <map>

#include "base/facts.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

const toml::table& clang_table() {
  static const toml::table kTable = load_facts("clang_options");
  return kTable;
}

TomlReader clang_section(std::string_view name) { return *TomlReader(clang_table()).table(name); }

std::optional<TomlReader> clang_row(const std::string& name, const std::string& value) {
  const TomlReader rows = clang_section("options");
  const std::optional<TomlReader> exact = rows.table(name + "=" + value);
  return exact ? exact : rows.table(name);
}

// nvcc hands these items to a shell, so one may hold several words.
Strings tool_words(const std::string& value) {
  Strings words;
  for (const std::string& item : list_items(value)) append(words, split_options_text(item));
  return words;
}

class Translator {
 public:
  Translator(const Invocation& invocation, const Version& clang)
      : forwards_unknown_(invocation.has("--forward-unknown-to-host-compiler")),
        reflects_(clang.part(0) >= clang_section("clang").integer("reflects_since")) {
    result_.device = clang_section("clang").texts("device");
    const TomlReader defaults = clang_section("defaults");
    for (const std::string& name : defaults.keys()) implied_[name] = defaults.required_text(name);
  }

  void add(const Argument& argument) {
    if (argument.is_input()) return;
    if (argument.is_unknown()) {
      if (!forwards_unknown_) throw clang_refusal(argument.value);
      add_host_word(argument.value);
      return;
    }
    const NvccOption& option = *argument.option;
    const bool is_list = option.value == ValueShape::List;
    for (const std::string& value : is_list ? list_items(argument.value) : Strings{argument.value}) {
      const std::optional<TomlReader> row = clang_row(option.name, value);
      if (!row) throw clang_refusal(join(argument.words, " "));
      for (const std::string& implied : row->texts("implies")) {
        implied_[implied.substr(0, implied.find('='))] = implied.substr(implied.find('=') + 1);
      }
      if (is_list) apply(*row, value);
    }
    if (!is_list) settings_[option.name] = argument.value;
    if (option.name == "--compiler-options") {
      for (const std::string& word : tool_words(argument.value)) add_host_word(word);
    }
    if (option.name == "--ptxas-options") add_tool_words(argument, result_.ptxas);
    if (option.name == "--fatbin-options") add_tool_words(argument, result_.fatbinary);
  }

  // The last value of an option is the one that counts, and what the user says beats what is implied.
  Translation finish() {
    settings_.merge(implied_);
    if (settings_.contains("--device-debug")) settings_.erase("--generate-line-info");
    for (const auto& [name, value] : settings_) {
      if (const std::optional<TomlReader> row = clang_row(name, value)) apply(*row, value);
    }
    result_.relocatable = settings_["--relocatable-device-code"] == "true";
    return result_;
  }

 private:
  void apply(const TomlReader& row, const std::string& value) {
    const auto add_to = [&](Strings& words, std::string_view field) {
      for (const std::string& word : row.texts(field)) words.push_back(replace_all(word, "{}", value));
    };
    add_to(result_.host, "both");
    add_to(result_.host, "host");
    add_to(result_.device, "both");
    add_to(result_.device, "device");
    add_to(result_.ptxas, "ptxas");
    add_to(result_.fatbinary, "fatbinary");
    if (const auto setting = row.text("reflect"); setting && reflects_) {
      append(result_.device, {"-mllvm", "-nvvm-reflect-add=" + *setting});
    }
  }

  // The device pass reads host code too, so it needs whatever changes the meaning of that.
  void add_host_word(const std::string& word) {
    const TomlReader host = clang_section("host");
    if (!is_plain_host_word(word) || starts_with_any(word, host.texts("refused"))) {
      throw clang_refusal("the host compiler's option " + word);
    }
    result_.host.push_back(word);
    if (!starts_with_any(word, host.texts("host_only"))) result_.device.push_back(word);
  }

  static void add_tool_words(const Argument& argument, Strings& words) {
    for (const std::string& word : tool_words(argument.value)) {
      if (!is_plain_word(word, argument.option->plain))
        throw clang_refusal(argument.option->short_name + " " + word);
      words.push_back(word);
    }
  }

  bool forwards_unknown_;
  bool reflects_;
  std::map<std::string, std::string> settings_;
  std::map<std::string, std::string> implied_;
  Translation result_;
};

}  // namespace

const ClangFacts& clang_facts() {
  static const ClangFacts kFacts = [] {
    const TomlReader clang = clang_section("clang");
    std::vector<HeaderMend> mends;
    for (const TomlReader& row : clang.tables("mend"))
      mends.push_back({row.required_text("header"), row.required_text("from"), row.required_text("to")});
    return ClangFacts{static_cast<int>(clang.integer("least_version").value_or(0)),
                      clang.required_text("suggested"),
                      clang.texts("always"),
                      clang.texts("questions_for_nvcc"),
                      clang.texts("c_headers"),
                      clang.texts("toolkit_headers"),
                      clang.texts("options_without_preamble"),
                      std::move(mends)};
  }();
  return kFacts;
}

Error clang_refusal(std::string_view what) {
  return Error(formatted("the Clang engine cannot honour {}", what), "leave it out, or use `--engine nvcc`",
               ExitCode::Usage);
}

Translation translate_for_clang(const Invocation& invocation, const Version& clang) {
  if (!invocation.problem.empty()) throw Error(invocation.problem, "check the command line", ExitCode::Usage);
  Translator translator(invocation, clang);
  for (const Argument& argument : invocation.arguments) translator.add(argument);
  return translator.finish();
}

}  // namespace cukit
