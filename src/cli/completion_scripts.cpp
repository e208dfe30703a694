#include "cli/completion_scripts.hpp"

#include "base/text.hpp"
#include "profile/exports.hpp"

namespace cukit::cli {
namespace {

struct Offer {
  std::string word;
  std::string help;
};

// Every script works out a context, such as "cukit profile show", and looks it up. After an option that
// takes a value, that option is part of the context.
struct Context {
  std::string key;
  std::vector<Offer> offers;
};

void add_contexts(const Command& command, const std::string& key, std::vector<Context>& contexts) {
  Context own{key, {}};
  for (const Command& subcommand : command.subcommands) {
    own.offers.push_back({subcommand.name, subcommand.summary});
    add_contexts(subcommand, key + " " + subcommand.name, contexts);
  }
  for (const Option& option : command.options) {
    own.offers.push_back({option.name, option.help});
    if (option.value.empty()) continue;
    Context values{key + " " + option.name, {}};
    for (const std::string& choice : option.choices) values.offers.push_back({choice, option.value});
    contexts.push_back(std::move(values));
  }
  own.offers.push_back({"--help", "describe this command"});
  contexts.push_back(std::move(own));
}

// One line for each context, from its key and its offers, each of which `word` writes.
template <typename Word, typename Line>
std::string context_lines(const std::vector<Command>& commands, std::string_view separator, Word word,
                          Line line) {
  std::vector<Context> contexts;
  add_contexts({.options = {{"--version", "", "print the version"}}, .subcommands = commands}, "cukit",
               contexts);
  std::string text;
  for (const Context& context : contexts) {
    Strings words;
    for (const Offer& offer : context.offers) words.push_back(word(offer));
    text += line(context.key, join(words, separator));
  }
  return text;
}

std::string shell_case(const std::string& key, const std::string& words) {
  return formatted("    '{}') offers=({}) ;;\n", key, words);
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  const auto word = [](const Offer& offer) { return offer.word; };
  return "_cukit_offers() {\n  case $1 in\n" + context_lines(commands, " ", word, shell_case) +
         R"(    *) return 1 ;;
  esac
}
_cukit() {
  local context=cukit word offers=() typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  COMPREPLY=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == -- ]] && return
    [[ $word != -* ]] && _cukit_offers "$context $word" && context+=" $word"
  done
  _cukit_offers "$context $previous" || _cukit_offers "$context"
  for word in "${offers[@]}"; do
    [[ $word == "$typed"* && ($word != -* || $typed == -*) ]] && COMPREPLY+=("$word")
  done
  return 0
}
complete -o default -F _cukit cukit)";
}

std::string zsh_completion(const std::vector<Command>& commands) {
  const auto word = [](const Offer& offer) { return shell_quoted(offer.word + ":" + offer.help); };
  return "#compdef cukit\n_cukit_offers() {\n  case $1 in\n" +
         context_lines(commands, " ", word, shell_case) +
         R"(    *) return 1 ;;
  esac
}
_cukit() {
  local place=cukit word
  local -a offers
  for word in ${words[2,CURRENT-1]}; do
    [[ $word == -- ]] && { _files; return }
    [[ $word != -* ]] && _cukit_offers "$place $word" && place+=" $word"
  done
  _cukit_offers "$place ${words[CURRENT-1]}" || _cukit_offers "$place"
  [[ $PREFIX == -* ]] || offers=(${offers:#-*})
  _describe cukit offers || _files
}
if [[ $funcstack[1] == _cukit ]]; then _cukit "$@"; else compdef _cukit cukit; fi)";
}

std::string fish_completion(const std::vector<Command>& commands) {
  const auto word = [](const Offer& offer) { return fish_quoted(offer.word + "\t" + offer.help); };
  const auto line = [](const std::string& key, const std::string& words) {
    return formatted("        case '{}'\n            string join -- \\n {}\n", key, words);
  };
  return "function __cukit_offers\n    switch $argv[1]\n" + context_lines(commands, " ", word, line) +
         R"(        case '*'
            return 1
    end
    return 0
end
function __cukit_complete
    set -l context cukit
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    for word in (string match -v -- '-*' $words[2..-1])
        __cukit_offers "$context $word" >/dev/null; and set context "$context $word"
    end
    set -l offers (__cukit_offers "$context $words[-1]"; or __cukit_offers "$context")
    string match -q -- '-*' (commandline -ct); or set offers (string match -v -- '-*' $offers)
    set -q offers[1]; and printf '%s\n' $offers
end
complete -c cukit -n '__cukit_complete >/dev/null' -f -a '(__cukit_complete)')";
}

std::string powershell_completion(const std::vector<Command>& commands) {
  const auto word = [](const Offer& offer) { return formatted("'{}'", offer.word); };
  const auto line = [](const std::string& key, const std::string& words) {
    return formatted("    '{}' = @({})\n", key, words);
  };
  return R"(Register-ArgumentCompleter -Native -CommandName cukit -ScriptBlock {
  param($typed, $line, $cursor)
  $offers = @{
)" + context_lines(commands, ", ", word, line) +
         R"ps(  }
  $words = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  if ($words -contains '--') { return }
  $context = 'cukit'
  foreach ($word in $words | Select-Object -Skip 1) {
    if ($word -notlike '-*' -and $offers.ContainsKey("$context $word")) { $context += " $word" }
  }
  if ($offers.ContainsKey("$context $($words[-1])")) { $context += " $($words[-1])" }
  $offers[$context] | Where-Object { $_.StartsWith($typed) -and ($_ -notlike '-*' -or $typed -like '-*') }
})ps";
}

}  // namespace cukit::cli
