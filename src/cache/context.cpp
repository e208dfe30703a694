#include "cache/context.hpp"

#include <set>

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cache/dependencies/search_paths.hpp"
#include "cache/facts.hpp"
#include "cache/storage/packing.hpp"
#include "os/stamp_reader.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

const Digest& program_digest() {
  // The link still leads to the running program after an upgrade has replaced its file.
  static const Digest kDigest =
      Hasher()
          .add(file_digest(is_file("/proc/self/exe") ? "/proc/self/exe" : os::current_executable())
                   .value_or(random_name()))
          .add(overlays_key())
          .finish();
  return kDigest;
}

Strings processor_description() {
  Strings lines = try_read_lines("/proc/cpuinfo");
  lines.erase(std::ranges::find(lines, ""), lines.end());
  std::erase_if(lines, [](const std::string& line) {
    return !starts_with_any(line, {"model", "flags", "cache size", "Features", "CPU "});
  });
  return lines;
}

// GCC takes two headers with the same bytes for one if their times agree, and Clang if their inodes do. This
// gives, for each path, the first that has its inode and the first that has its time.
std::string same_file_groups(const Strings& paths) {
  constexpr std::int64_t kSecondNs = 1'000'000'000;
  std::map<std::uint64_t, std::size_t> by_identity;
  std::map<std::int64_t, std::size_t> by_time;
  os::StampReader stamps;
  Packer firsts;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const os::FileStamp stamp = stamps.stamp_of(paths[index]).value_or(os::FileStamp());
    firsts.number(static_cast<std::int64_t>(by_identity.try_emplace(stamp.identity, index).first->second));
    if (stamp.type != os::FileType::Regular) continue;
    firsts.number(
        static_cast<std::int64_t>(by_time.try_emplace(stamp.modified_ns / kSecondNs, index).first->second));
  }
  return firsts.take();
}

Strings paths_in(const std::string& subject) { return split(subject, {"\0", 1}); }

}  // namespace

Context::Context(PathMap paths, const os::EnvironmentChanges& changes, bool to_terminal)
    : paths_(std::move(paths)), variables_(os::all_variables()), to_terminal_(to_terminal) {
  for (const auto& [name, value] : changes) {
    variables_.erase(name);
    if (value) variables_.emplace(name, *value);
  }
}

std::string Context::variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? "" : found->second;
}

Strings Context::working_folders() const {
  Strings folders = {fs::current_path().string()};
  std::error_code wrong;
  const Path spelled = variable("PWD");
  if (spelled != folders.front() && spelled.is_absolute() && fs::equivalent(spelled, ".", wrong))
    folders.push_back(spelled.string());
  return folders;
}

Strings Context::assignments(const std::function<bool(const std::string&)>& is_wanted) const {
  Strings found;
  for (const auto& [name, value] : variables_) {
    if (is_wanted(name)) found.push_back(name + "=" + value);
  }
  return found;
}

Strings Context::keyed_variables() const {
  const CacheFacts& facts = cache_facts();
  Strings keyed = paths_.stable_arguments(assignments([&](const std::string& name) {
    return starts_with_any(name, facts.keyed_variables) && !has(facts.not_keyed_variables, name) &&
           !starts_with_any(name, facts.message_variables);
  }));
  for (std::string& variable : keyed)
    variable = variable.substr(0, variable.find('=') + 1) + digest_of(variable);
  return keyed;
}

void Context::add_to_key(Hasher& key, const Strings& arguments) const {
  key.add(program_digest());
  std::set<std::string> shown;
  for (const Root& root : paths_.roots()) {
    if (root.has_stand_in() || root.name == kBaseRoot)
      shown.insert(root.name + "=" + root.shown.value_or("real"));
  }
  key.add_list({shown.begin(), shown.end()});
  key.add_list(keyed_variables()).add_list(arguments);
  if (std::ranges::any_of(arguments, [](const std::string& word) { return contains(word, "=native"); }))
    key.add_list(processor_description());
}

std::string Context::value_of(Condition::Kind kind, const std::string& subject) const {
  const CacheFacts& facts = cache_facts();
  Hasher value;
  switch (kind) {
    case Condition::Kind::Messages:
      value.add(to_terminal_ ? "terminal" : "file").add_list(assignments([&](const std::string& name) {
        return starts_with_any(name, facts.message_variables) &&
               (to_terminal_ || !starts_with_any(name, {"TERM", "COLUMNS"}));
      }));
      break;
    case Condition::Kind::WorkingFolder:
      value.add_list(paths_.stable_arguments(working_folders()));
      break;
    case Condition::Kind::Environment:
      value.add_list(assignments([&](const std::string& name) {
        return !has(facts.volatile_variables, name) && !name.starts_with("CUKIT_");
      }));
      break;
    case Condition::Kind::Roots:
      for (const Root& root : paths_.roots()) {
        const bool names_one = std::ranges::count(paths_.roots(), subject, &Root::name) > 0;
        if (!names_one || root.name == subject) value.add(root.name).add(root.folder);
      }
      break;
    case Condition::Kind::ExactInput:
      return exact_input ? exact_input() : "";
    case Condition::Kind::Search: {
      const std::string name = subject.substr(0, subject.find('/'));
      return search_result(name, variable(name), subject.substr(subject.find('/') + 1));
    }
    case Condition::Kind::SameFile:
      return same_file_groups(paths_in(paths_.real(subject)));
    case Condition::Kind::Variable:
      value.add_list(
          paths_.stable_arguments(assignments([&](const std::string& name) { return name == subject; })));
      break;
  }
  return value.finish();
}

Condition Context::condition(Condition::Kind kind, std::string subject) const {
  std::string value = value_of(kind, subject);
  return {kind, std::move(subject), std::move(value)};
}

std::vector<Condition> Context::roots_named_in(std::string_view text) const {
  std::vector<Condition> conditions;
  for (std::string& name : paths_.named_in(text))
    conditions.push_back(condition(Condition::Kind::Roots, std::move(name)));
  return conditions;
}

std::optional<std::string> Context::change_from(const Condition& stored) const {
  if (value_of(stored.kind, stored.subject) == stored.value) return std::nullopt;
  const std::string& subject = stored.subject;
  switch (stored.kind) {
    case Condition::Kind::Messages:
      return "there are warnings, and the locale or the terminal changed";
    case Condition::Kind::WorkingFolder:
      return "the output records the working folder, which changed";
    case Condition::Kind::Environment:
      return "a script takes part, and the environment changed";
    case Condition::Kind::Roots: {
      const auto root = std::ranges::find(paths_.roots(), subject, &Root::name);
      if (root == paths_.roots().end()) return "the code may depend on a full path, and one has changed";
      return formatted("a file, an option or the output holds a full path, which is now {}", root->folder);
    }
    case Condition::Kind::ExactInput:
      return "there are warnings, and their lines moved";
    case Condition::Kind::Search:
      return formatted("{} on {} changed", subject.substr(subject.find('/') + 1),
                       subject.substr(0, subject.find('/')));
    case Condition::Kind::Variable:
      return formatted("variable {} changed", subject);
    case Condition::Kind::SameFile:
      break;
  }
  const Strings paths = paths_in(paths_.real(subject));
  return paths.size() == 2 ? join(paths, " or ") + " changed"
                           : "two headers or include folders became one, or parted";
}

}  // namespace cukit
