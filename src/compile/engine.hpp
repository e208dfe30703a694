#pragma once

#include "compile/arguments/invocation.hpp"
#include "compile/passthrough.hpp"
#include "run/runner.hpp"

namespace cukit {

struct Plan {
  std::vector<Stage> stages;  // in the order in which a serial compiler would run them
  Printed preface;            // nvcc's own warnings
};

// Turns one command into stages.
class CompileEngine {
 public:
  virtual ~CompileEngine() = default;

  virtual std::string name() const = 0;
  virtual Invocation invocation_of(const Strings& arguments) const { return whole_invocation(arguments); }
  // What tells this engine's results from others in the key of a command.
  virtual Strings key_words(const Invocation& invocation) const = 0;
  // Whether the arguments alone show that nvcc must run the command.
  virtual std::optional<Passthrough> objection(const Invocation& invocation) const = 0;
  // The runner serves to ask tools, as for their listing or their options.
  virtual OrPassthrough<Plan> plan(const Invocation& invocation, Runner& runner) = 0;
};

}  // namespace cukit
