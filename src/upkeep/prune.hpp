#pragma once

#include "base/console.hpp"

// `cukit prune` frees what nothing uses. The compile cache has a limit of its own, and is left alone.
namespace cukit {

struct Leftover {
  enum class Kind { Install, Download, Shim, Record };

  Kind kind = Kind::Record;
  Path path;
  std::uint64_t bytes = 0;
};

struct KeptInstall {
  std::string id;
  std::string reason;
};

struct PrunePlan {
  std::vector<Leftover> leftovers;
  std::vector<KeptInstall> kept;
};

// Changes nothing.
PrunePlan plan_prune();

void carry_out(const PrunePlan& plan, const Notify& notify);

}  // namespace cukit
