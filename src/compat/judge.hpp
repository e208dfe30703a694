#pragma once

#include <vector>

#include "base/console.hpp"
#include "compat/verdict.hpp"
#include "detect/inventory.hpp"

namespace cukit {

struct JudgedPair {
  Toolkit toolkit;
  HostCompiler host;
  Verdict verdict;
};

// Compiles and links a probe, and where that fails looks for the least flags that make it pass. Takes
// seconds; the verdict is then remembered until either side changes. Safe beside other threads and
// processes, which wait for one probe rather than repeat it. See Verdict::needs_consent().
Verdict judge_pair(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options = {},
                   const Notify& notify = {});

// Every toolkit with every compiler, in parallel; the result is ordered by toolkit.
std::vector<JudgedPair> judge_pairs(const std::vector<Toolkit>& toolkits,
                                    const std::vector<HostCompiler>& hosts, const JudgeOptions& options = {},
                                    const Notify& notify = {});

}  // namespace cukit
