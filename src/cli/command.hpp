#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/types.hpp"

// Commands describe themselves as data; parsing, help and completions are made from the descriptions.
namespace cukit::cli {

// What the user typed for one command. Options go by their long names, such as "--cuda".
struct Arguments {
  std::map<std::string, Strings, std::less<>> options;
  Strings operands;
  Strings trailing;  // after "--"

  bool has(std::string_view option) const { return options.contains(option); }
  // The last value given.
  std::optional<std::string> value(std::string_view option) const;
  // Every value given, with comma-separated lists taken apart.
  Strings list(std::string_view option) const;
  // Every value as it was given, for a list whose items may hold spaces, as "RTX 4090" does.
  Strings values(std::string_view option) const;
};

struct Option {
  std::string name;   // "--output"
  std::string value;  // its name in the help, such as "FILE"; empty for a switch
  std::string help;
  Strings choices;    // the only values allowed, if limited
  std::string alias;  // "-o"
};

inline Option json_option() { return {"--json", "", "print JSON"}; }

enum class Count { None, AtMostOne, One, Any, AtLeastOne };

struct Operands {
  std::string name;  // "FILE"
  Count count = Count::None;
  std::string help;
};

// The headings of `cukit --help`, in order.
enum class Topic { SetUp, Compile, Diagnose, Install, Other };

struct Command {
  std::string name;
  Topic topic = Topic::Other;
  std::string summary;
  std::string example;  // a whole command line
  Operands operands;
  std::vector<Option> options;
  std::string trailing;   // what may follow "--", such as "ARGS..."; empty when nothing may
  bool verbatim = false;  // every argument is an operand, even --help
  std::vector<Command> subcommands;
  int (*run)(const Arguments&) = nullptr;  // returns the exit code
};

// Each command's file defines one of these at namespace scope. The description is made only when
// asked for, which keeps start-up free of it.
class Registration {
 public:
  explicit Registration(Command (*describe)()) noexcept;

  // By topic, then by name.
  static std::vector<Command> all_commands();

 private:
  Command (*describe_)();
  const Registration* previous_;
};

}  // namespace cukit::cli
