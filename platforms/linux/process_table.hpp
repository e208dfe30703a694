// What /proc says of processes. Where it is not mounted, each answer is empty.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "os/types.hpp"

namespace cukit::os {

// Changes with every start of the kernel.
const std::string& boot_id();

std::vector<pid_t> children_of(pid_t parent);
// The first fifteen letters of its program's name, unless it has chosen another.
std::string name_of_process(pid_t id);
void kill_with_descendants(pid_t id);

// A build tool waits for its pipes to close, and others wait for this process's locks.
void close_descriptors(int first, int kept);

}  // namespace cukit::os
