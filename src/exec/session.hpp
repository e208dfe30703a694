#pragma once

#include "exec/cures.hpp"
#include "exec/journal.hpp"
#include "exec/progress.hpp"
#include "setup/active.hpp"
#include "setup/project/needs.hpp"

namespace cukit {

struct ExecOptions {
  Strings command;
  ToolRequest tools;  // what --cuda and --host ask for
  Strings added_architectures;
};

// The tools for one `cukit exec`, from its first run to its last.
class ExecSession {
 public:
  // Chooses the tools, and installs what the project shows that it needs as far as the prompts allow.
  ExecSession(ExecOptions options, Prompts prompts);

  const Toolkit& toolkit() const { return resolved_.toolchain.toolkit; }

  const BuildProgress& progress() const { return *progress_; }

  // The command in the environment of a new build. With `consents`, its steps may install.
  os::Command begin_build(bool consents, bool is_interactive);

  // Keeps the folder's choice, and returns the build's notes.
  Strings end_build(bool succeeded);

  // What carrying out the cure would change, as in "add cublas"; empty when it would change nothing.
  std::string effect_of(const Cure& cure) const;

  // Makes ready for another run. Throws an Error that says why the cure cannot be carried out here.
  void carry_out(const Cure& cure, const std::string& why);

 private:
  void add_needed_components();
  void note_components(const Strings& components);
  bool grows(const Strings& components);
  bool uncovers_torch(const Cure& cure) const;
  std::string binding() const;
  Version release_with(const ReleaseRange& range, const Strings& components) const;
  void change_tools(const FolderChoice& next);

  ExecOptions options_;
  Prompts prompts_;
  FolderChoice choice_ = kept_choice();
  ProjectNeeds needs_ = needs_of(choice_.folder);
  Journal journal_{choice_.folder};
  std::optional<BuildProgress> progress_;
  ResolvedProfile resolved_;
  ReleaseRange proven_range_;  // what the failures so far have shown
  bool asks_for_architectures_ = true;
};

}  // namespace cukit
