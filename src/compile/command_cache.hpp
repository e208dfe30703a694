#pragma once

#include "cache/compile_cache.hpp"
#include "compile/arguments/outputs.hpp"
#include "compile/engine.hpp"

namespace cukit {

// The user's files that a command's stages wrote, with no content for one that could not be read.
using Products = std::map<Path, std::optional<std::string>>;

// The cached result of a whole command, with which no tool starts at all. The names of the outputs are not
// in its key: they come from the command at hand.
class CommandCache {
 public:
  CommandCache(CompileCache& cache, const Context& context, const os::Command& nvcc,
               const Invocation& invocation, const CompileEngine& engine);

  bool is_storable() const { return !files_.empty(); }
  const std::optional<CacheHit>& find();
  // Writes the files of what was found, and returns its messages. Gives nothing if it cannot.
  std::optional<std::vector<Printed>> restore() const;
  // Says what differs from the last compile of these sources, and remembers this one.
  std::string explain_miss();
  // Completes the entry with the products, and stores it. Returns why not, if it was not stored.
  std::string store(Dependencies dependencies, Products products, CacheEntry entry, bool verifies);

 private:
  // What a key is made of.
  struct KeyParts {
    Strings words;
    Strings source_digests;
    bool operator==(const KeyParts&) const = default;
  };

  KeyParts key_parts(const Invocation& invocation) const;

  CompileCache& cache_;
  const Context& context_;
  const os::Command& nvcc_;
  const Invocation& invocation_;
  const CompileEngine& engine_;
  Paths files_;  // the outputs; none for a command that is never stored whole
  std::map<std::size_t, std::string> rule_targets_;  // of the dependency files among them, by index
  KeyParts parts_;
  Digest key_;
  Lookup lookup_;
};

}  // namespace cukit
