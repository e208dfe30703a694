#pragma once

#include "detect/inventory.hpp"
#include "detect/names.hpp"

// Finding out what is on the machine. What a program was seen to be is remembered until its file changes.
namespace cukit {

// No driver, a stub of one and no GPU are ordinary results.
Devices detect_devices();
// The PCI device number of each of NVIDIA's GPUs, such as "0x1db1", which needs no driver.
Strings nvidia_cards();

// The devices that this compiler's programs will meet, which are none of this machine's in a cross build.
Devices devices_for(const HostCompiler& host);

// One entry for each real program, in order of preference: what the environment names, then PATH, then
// the usual folders and cukit's store.
Search<Toolkit> find_toolkits();
Search<HostCompiler> find_hosts(std::string_view cross_processor = {});

Inventory detect_inventory();

// Both throw an Error (NoToolchain) that says what is wrong with the path, and cost microseconds when warm.
Toolkit toolkit_at(const Path& nvcc_or_root);
// Given gcc or clang, the result names the C++ compiler beside it. It may be a cross compiler for Arm.
HostCompiler host_at(const Path& program);
// What GCC or Clang prints for an option such as -dumpmachine.
std::string answer_of(const HostCompiler& compiler, const std::string& question);

// What `--cuda V|PATH` names; empty when no toolkit of that version is here. An empty request names all.
std::vector<Toolkit> select_toolkits(std::string_view request);
// The same for `--host SPEC|PATH`, which also takes a program on PATH such as g++-12.
std::vector<HostCompiler> select_hosts(std::string_view request, std::string_view cross_processor = {});

// Like detect_inventory(), with only the toolkits and compilers that the requests name.
Inventory select_inventory(std::string_view cuda_request, std::string_view host_request);

}  // namespace cukit
