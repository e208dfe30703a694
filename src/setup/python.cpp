#include "setup/python.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Importing torch takes seconds and needs its libraries to load; its version.py alone says enough.
constexpr const char* kTorchQuestion = R"(
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, os, runpy
spec = importlib.util.find_spec("torch")
if spec and spec.origin:
    facts = runpy.run_path(os.path.join(os.path.dirname(spec.origin), "version.py"))
    print("cukit-torch", facts["__version__"], facts.get("cuda"))
)";

std::optional<Path> python_in(const Paths& folders) {
  for (const Path& folder : folders) {
    for (const char* name : {"python", "python3"}) {
      if (std::optional<Path> python = find_program(name, {folder})) return python;
    }
  }
  return std::nullopt;
}

}  // namespace

Path default_python() {
  if (const auto python = python_in(split_search_path(os::variable("PATH").value_or("")))) return *python;
  throw Error("there is no Python on PATH", "activate its environment, or name it with --python PATH");
}

Torch torch_of(const Path& python) {
  const Path program = python_in({python / "bin", python / "Scripts", python}).value_or(python);
  const os::Completed answer = os::capture({.program = program, .arguments = {"-c", kTorchQuestion}},
                                           {.timeout = std::chrono::minutes(1)});
  if (!answer.succeeded()) {
    throw Error(formatted("{} could not say which PyTorch it has: {}", program, trim(answer.err)),
                "name a working Python with --python PATH");
  }
  for (const std::string_view line : lines_of(answer.out)) {
    const Strings words = split(line, " ");
    if (words.size() != 3 || words[0] != "cukit-torch") continue;
    if (const std::optional<Version> cuda = Version::parse(words[2])) return {words[1], cuda->first(2)};
    throw Error(formatted("PyTorch {} of {} was built without CUDA", words[1], program),
                "install a CUDA build of PyTorch there, then run this again");
  }
  throw Error(formatted("{} has no PyTorch", program),
              "activate the environment that has it, or name its Python with --python PATH");
}

}  // namespace cukit
