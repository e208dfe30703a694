#include "profile/undo_record.hpp"

#include "base/base64.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A record is such entries with commas between them. Each is its fields, with colons between them.
struct UndoEntry {
  std::string name;
  std::string before;  // empty if it was unset
  std::string mark;    // of the value that cukit set; empty for a search path
  std::string added;   // to a search path

  std::string string() const {
    return formatted("{}:{}:{}:{}", base64_encoded(name), base64_encoded(before), mark,
                     base64_encoded(added));
  }
};

std::string mark_of_value(const std::optional<std::string>& value) {
  return hash_of(value.value_or("")).substr(0, 8);
}

std::optional<UndoEntry> parse_undo_entry(const std::string& text) {
  const std::string lines = replace_all(text, ":", "\n") + "\n.";
  const std::vector<std::string_view> fields = lines_of(lines);
  if (fields.size() != 5) return std::nullopt;
  UndoEntry entry{base64_decoded(fields[0]), base64_decoded(fields[1]), std::string(fields[2]),
                  base64_decoded(fields[3])};
  return entry.name.empty() || contains(entry.name, "=") ? std::nullopt : std::optional(std::move(entry));
}

std::string without_added(const UndoEntry& entry, const std::string& present) {
  const std::string_view separator = os::platform().list_separator;
  const Strings before = split(entry.before, separator);
  const Strings added = split(entry.added, separator);
  const auto without = [&](Strings folders, const Strings& spared) {
    std::erase_if(folders, [&](const std::string& one) { return has(added, one) && !has(spared, one); });
    return folders;
  };
  if (without(split(present, separator), {}) == without(before, {})) return entry.before;
  return join(without(split(present, separator), before), separator);
}

}  // namespace

std::string undo_record(const Exports& exports) {
  std::map<std::string, Strings> added = exports.appended;
  for (const auto& [name, folders] : exports.prepended) {
    for (const Path& folder : folders) added[name].push_back(folder.string());
  }
  Strings entries;
  for (const auto& [name, value] : exports.variables)
    entries.push_back(UndoEntry{name, os::variable(name).value_or(""), mark_of_value(value)}.string());
  for (const auto& [name, folders] : added) {
    entries.push_back(
        UndoEntry{name, os::variable(name).value_or(""), "", join(folders, os::platform().list_separator)}
            .string());
  }
  return join(entries, ",");
}

os::EnvironmentChanges undo_recorded_changes(const std::string& variable) {
  const std::optional<std::string> record = os::variable(variable);
  if (!record) return {};
  os::EnvironmentChanges changes = {{variable, std::nullopt}};
  for (const std::string& text : split(*record, ",")) {
    const std::optional<UndoEntry> entry = parse_undo_entry(text);
    if (!entry) continue;
    const std::optional<std::string> present = os::variable(entry->name);
    if (!entry->mark.empty() && entry->mark != mark_of_value(present)) continue;
    const std::string value =
        entry->mark.empty() ? without_added(*entry, present.value_or("")) : entry->before;
    if (value != present.value_or(""))
      changes[entry->name] = value.empty() ? std::nullopt : std::optional(value);
  }
  for (const auto& [name, value] : changes) os::set_variable(name, value);
  return changes;
}

}  // namespace cukit
