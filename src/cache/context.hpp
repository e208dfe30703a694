#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>

#include "cache/dependencies/file_digests.hpp"
#include "cache/path_map.hpp"
#include "os/process.hpp"

namespace cukit {

// Something other than a file that only some results depend on, and that therefore is in no key.
struct Condition {
  enum class Kind {
    Messages,       // the locale and the terminal, for a result with warnings
    WorkingFolder,  // for an output that records it
    Environment,    // every variable, when a script took part
    Roots,          // the place of the root that the subject names, or else of them all
    ExactInput,     // what a stage's key leaves out of its inputs, for warnings that give line numbers
    Search,         // what a name leads to on a search path; the subject is "PATH/as"
    SameFile,       // which of some paths pass for one file; zero bytes join them in the subject
    Variable,       // the value of the one that the subject names
  };

  Kind kind;
  std::string subject;
  std::string value;

  auto operator<=>(const Condition&) const = default;
};

// What reaches a command's tools besides their arguments and files.
class Context {
 public:
  // `changes` are laid over this process's variables.
  Context(PathMap paths, const os::EnvironmentChanges& changes, bool to_terminal);

  const PathMap& paths() const { return paths_; }
  bool to_terminal() const { return to_terminal_; }
  // Gives an empty text for a variable that is not set.
  std::string variable(const std::string& name) const;
  // The real path of the working folder, and PWD if that leads there too. Debug information prefers PWD.
  Strings working_folders() const;

  // Starts every key: this build of cukit, its facts, the variables that tools read, and these stable
  // arguments.
  void add_to_key(Hasher& key, const Strings& arguments) const;

  // Those variables, each as NAME=DIGEST, since a value may be a secret.
  Strings keyed_variables() const;

  // The condition with the value that it has now.
  Condition condition(Condition::Kind kind, std::string subject = {}) const;
  // One for the place of each root that the text names in full.
  std::vector<Condition> roots_named_in(std::string_view text) const;
  // Says in words how things differ from a stored condition; nothing if they do not.
  std::optional<std::string> change_from(const Condition& stored) const;

  // Hashes all of a stage's inputs. It is slow, and so is called only when a result needs it.
  std::function<Digest()> exact_input;
  std::shared_ptr<const Disk> disk = std::make_shared<Disk>();

 private:
  std::string value_of(Condition::Kind kind, const std::string& subject) const;
  Strings assignments(const std::function<bool(const std::string&)>& is_wanted) const;

  PathMap paths_;
  std::map<std::string, std::string> variables_;
  bool to_terminal_;
};

}  // namespace cukit
