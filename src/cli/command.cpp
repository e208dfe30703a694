#include "cli/command.hpp"

#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace cukit::cli {
namespace {

constinit const Registration* latest_registration = nullptr;

}  // namespace

std::optional<std::string> Arguments::value(std::string_view option) const {
  const auto found = options.find(option);
  if (found == options.end() || found->second.empty()) return std::nullopt;
  return found->second.back();
}

Strings Arguments::values(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? Strings() : found->second;
}

Strings Arguments::list(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? Strings() : split(join(found->second, ","), ", ");
}

Registration::Registration(Command (*describe)()) noexcept
    : describe_(describe), previous_(std::exchange(latest_registration, this)) {}

std::vector<Command> Registration::all_commands() {
  std::vector<Command> commands;
  for (const Registration* entry = latest_registration; entry != nullptr; entry = entry->previous_) {
    commands.push_back(entry->describe_());
  }
  std::ranges::sort(commands, {},
                    [](const Command& command) { return std::tie(command.topic, command.name); });
  return commands;
}

}  // namespace cukit::cli
