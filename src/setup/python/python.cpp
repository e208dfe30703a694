#include "setup/python/python.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Importing torch takes seconds and needs its libraries to load; its version.py alone says enough.
constexpr const char* kTorchQuestion = R"(
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, os, runpy, sysconfig
spec = importlib.util.find_spec("torch")
if spec and spec.origin:
    folder = os.path.dirname(spec.origin)
    facts = runpy.run_path(os.path.join(folder, "version.py"))
    fields = ["cukit-torch", facts["__version__"], facts.get("cuda"), folder, sysconfig.get_path("include"), sys.prefix]
    sys.stdout.buffer.write(b"\0" + b"".join(os.fsencode(str(field)) + b"\0" for field in fields))
)";

}  // namespace

Torch torch_of(const Path& python) {
  const Path program = python_at(python);
  const os::Completed answer = os::capture({.program = program, .arguments = {"-c", kTorchQuestion}},
                                           {.timeout = std::chrono::minutes(1)});
  if (!answer.succeeded()) {
    throw Error(formatted("{} could not say which PyTorch it has: {}", program, trim(answer.err)),
                "name a working Python with --python PATH");
  }
  // A start-up script of the environment may print something first.
  const Strings fields = split(answer.out, std::string_view("\0", 1));
  const auto start = std::ranges::find(fields, "cukit-torch");
  if (fields.end() - start < 6) {
    throw Error(formatted("{} has no PyTorch", program),
                "activate the environment that has it, or name its Python with --python PATH");
  }
  const std::optional<Version> cuda = Version::parse(start[2]);
  if (!cuda) {
    throw Error(formatted("PyTorch {} of {} was built without CUDA", start[1], program),
                "install a CUDA build of PyTorch there, then run this again");
  }
  return {start[1], cuda->first(2), start[3], start[4], environment_at(start[5])};
}

bool has_cuda_torch(const Path& python) {
  try {
    torch_of(python);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Torch> torch_for(const Strings& command) {
  const std::optional<Path> environment = environment_for(command);
  if (!environment) return std::nullopt;
  // One command asks several times, and each answer starts a Python.
  static std::map<Path, std::optional<Torch>> answers;
  const auto [answer, is_new] = answers.try_emplace(*environment);
  if (!is_new) return answer->second;
  try {
    answer->second = torch_of(*environment);
  } catch (const Error&) {
    return std::nullopt;  // most environments have no PyTorch, and `setup --for-python` gives the reason
  }
  answer->second->environment = environment;
  return answer->second;
}

std::optional<std::string> note_on_environment(const std::string& profile_name) {
  const std::optional<Torch> torch = os::variable("CUKIT_PROFILE") ? std::nullopt : torch_for({});
  if (!torch) return std::nullopt;
  return formatted("inside {}, `cukit exec` goes by PyTorch's CUDA {}; `--profile {}` overrules that",
                   torch->environment.value_or(""), torch->cuda, profile_name);
}

}  // namespace cukit
