#include "compat/cuda_names.hpp"

#include <map>
#include <unordered_map>

#include "base/facts.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// A pattern has one wildcard: * for any text, or ^ for a capital and any text.
struct NamePattern {
  std::string start;
  std::string end;
  bool wants_capital = false;
  std::size_t source = 0;

  bool matches(std::string_view name) const {
    if (name.size() <= start.size() || !name.starts_with(start) || !name.ends_with(end)) return false;
    return !wants_capital || (name[start.size()] >= 'A' && name[start.size()] <= 'Z');
  }
};

// The first entry for a name counts, and otherwise the longest pattern.
class NameTable {
 public:
  NameTable(std::string_view kind, const char* component_key) {
    read(embedded_file("older_names.txt"), kind);
    read(embedded_file("names.txt"), kind);
    // Products such as NCCL are in no toolkit, so only their rows name their files.
    const toml::table facts = load_facts("components");
    for (const TomlReader& row : TomlReader(facts).tables("component")) {
      sources_.push_back({row.required_text("name")});
      for (const std::string& name : row.texts(component_key)) add(name.ends_with('/') ? name + "*" : name);
    }
    std::ranges::sort(patterns_, std::greater(),
                      [](const NamePattern& one) { return one.start.size() + one.end.size(); });
  }

  std::optional<NameSource> find(std::string_view name) const {
    if (const auto entry = exact_.find(std::string(name)); entry != exact_.end())
      return sources_[entry->second];
    for (const NamePattern& pattern : patterns_) {
      if (pattern.matches(name)) return sources_[pattern.source];
    }
    return std::nullopt;
  }

 private:
  void read(std::string_view text, std::string_view kind) {
    bool is_wanted = false;
    for (const std::string_view line : lines_of(text)) {
      if (line.starts_with('[')) {
        const Strings heading = split(line, "[ ]");
        is_wanted = heading.at(0) == kind;
        sources_.push_back({heading.at(1) == "-" ? "" : heading.at(1), Version::parse(heading.at(2)),
                            Version::parse(heading.at(3))});
      } else if (is_wanted && !line.starts_with('#')) {
        for (const std::string& name : split(line, " ")) add(name);
      }
    }
  }

  void add(const std::string& name) {
    const std::size_t wildcard = name.find_first_of("*^");
    if (wildcard == std::string::npos) {
      exact_.emplace(name, sources_.size() - 1);
      return;
    }
    patterns_.push_back(
        {name.substr(0, wildcard), name.substr(wildcard + 1), name[wildcard] == '^', sources_.size() - 1});
  }

  std::vector<NameSource> sources_;
  std::unordered_map<std::string, std::size_t> exact_;
  std::vector<NamePattern> patterns_;
};

}  // namespace

std::optional<NameSource> source_of(NameKind kind, std::string_view name) {
  static const std::map<NameKind, NameTable> kTables = {{NameKind::Header, {"header", "headers"}},
                                                        {NameKind::Library, {"library", "libraries"}},
                                                        {NameKind::Program, {"program", "redist_programs"}},
                                                        {NameKind::Identifier, {"identifier", ""}}};
  const NameTable& table = kTables.at(kind);
  std::optional<NameSource> source = table.find(name);
  if (source || kind != NameKind::Library || !contains(name, "_static")) return source;
  // The static libraries weigh gigabytes, so they are known by the names of the shared ones.
  source = table.find(name.substr(0, name.find('_')));
  if (source && !source->component.empty()) source->component += "-static";
  return source;
}

}  // namespace cukit
