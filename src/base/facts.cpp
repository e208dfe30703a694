#include "base/facts.hpp"

#include <initializer_list>
#include <stdexcept>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

#include "embedded_facts.inc"

// Values are moved, not copied, because a copy forgets its file and line.
void overlay(toml::table& base, toml::table& changes) {
  for (auto&& [key, change] : changes) {
    toml::node* const existing = base.get(key);
    if (existing != nullptr && existing->is_table() && change.is_table()) {
      overlay(*existing->as_table(), *change.as_table());
      continue;
    }
    if (existing != nullptr && existing->is_array_of_tables() && change.is_array_of_tables()) {
      for (toml::node& row : *existing->as_array()) change.as_array()->push_back(std::move(*row.as_table()));
    }
    base.insert_or_assign(key, std::move(change));
  }
}

}  // namespace

std::string_view embedded_file(std::string_view name) {
  for (const EmbeddedFile& file : kEmbeddedFiles) {
    if (file.name == name) return file.text;
  }
  throw std::logic_error(formatted("config/{} was not built in", name));
}

Strings embedded_files_under(std::string_view folder) {
  Strings names;
  for (const EmbeddedFile& file : kEmbeddedFiles) {
    if (file.name.starts_with(folder)) names.emplace_back(file.name);
  }
  return names;
}

toml::table load_facts(std::string_view name) {
  const std::string file = formatted("{}.toml", name);
  toml::table facts = parse_toml(embedded_file(file), "config/" + file);
  if (const Path own = settings_folder() / "config" / file; is_file(own)) {
    toml::table changes = read_toml_file(own);
    overlay(facts, changes);
  }
  return facts;
}

std::string overlays_key() {
  KeyBuilder key;
  for (const Path& file : entries_of(settings_folder() / "config")) {
    if (file.extension() == ".toml" && is_file(file)) key.add(file.filename().string()).add(read_file(file));
  }
  return key.key();
}

}  // namespace cukit
