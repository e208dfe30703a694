#include "setup/python/attachment.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/architectures.hpp"
#include "detect/cross_host.hpp"
#include "detect/toolkit_layout.hpp"
#include "install/components.hpp"
#include "install/uses.hpp"
#include "os/folders.hpp"
#include "os/system.hpp"
#include "profile/build_files.hpp"
#include "profile/script_environment.hpp"
#include "profile/shim.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/build_aids.hpp"
#include "setup/tool_request.hpp"

namespace cukit {
namespace {

using PythonVariables = std::map<std::string, std::string>;

// Python reads a .pth file in the locale's encoding, so it holds ASCII alone.
std::string python_bytes(std::string_view text) {
  std::string literal = "b'";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '\'' && letter != '\\';
    literal += is_plain ? std::string(1, letter) : formatted("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return literal + "'";
}

std::string python_value(const std::string& text) { return formatted("os.fsdecode({})", python_bytes(text)); }

template <typename T>
std::string python_value(const std::vector<T>& paths) {
  Strings items;
  for (const T& path : paths) items.push_back(python_value(Path(path).string()));
  return formatted("[{}]", join(items, ", "));
}

template <typename T>
std::string python_value(const std::map<std::string, T>& table) {
  Strings items;
  for (const auto& [key, value] : table)
    items.push_back(formatted("{}: {}", python_value(key), python_value(value)));
  return formatted("{{{}}}", join(items, ", "));
}

// SGLang's kernels go through tvm-ffi. It and FlashInfer take no PTX.
PythonVariables architecture_variables(const Strings& architectures) {
  Strings plain;
  for (const std::string& name : architectures) {
    const int number = parse_architecture(name).value_or(0);
    const std::string word =
        formatted("{}.{}{}", number / 10, number % 10, name.substr(name.find_last_of("0123456789") + 1));
    if (!has(plain, word)) plain.push_back(word);
  }
  if (plain.empty()) return {};
  return {{"TORCH_CUDA_ARCH_LIST", pytorch_architectures(architectures)},
          {"FLASHINFER_CUDA_ARCH_LIST", join(plain, " ")},
          {"TVM_FFI_CUDA_ARCH_LIST", join(plain, " ")}};
}

// The libraries take c++ from PATH for their C++ half, and TileLang also gives it to nvcc.
PythonVariables compiler_variables(const HostCompiler& host) {
  if (os::is_windows() || names_compiler("/usr/bin/c++", host.path)) return {};
  PythonVariables variables = {{"CXX", host.path.string()}};
  const std::optional<Path> c_compiler = c_compiler_beside(host);
  if (c_compiler && !is_file("/usr/bin/cc")) variables["CC"] = c_compiler->string();
  // Their command lines split these at spaces.
  std::erase_if(variables,
                [](const auto& variable) { return shell_quoted(variable.second) != variable.second; });
  return variables;
}

// What a wheel supplies is left to the package, which must not meet another copy.
std::map<std::string, Paths> libraries_to_preload(const CudaPackages& packages, const Path& site_packages,
                                                  const Toolkit& toolkit) {
  std::map<std::string, Paths> libraries;
  if (os::is_windows() || toolkit.layout == Layout::Debian ||
      !toolkit.version.matches(packages.cuda.first(1)))
    return {};
  for (const auto& [module, components] : packages.components_by_module) {
    const ToolRequest request{.components = with_needed_components(components),
                              .site_packages = site_packages};
    Strings names;
    if (!is_folder(site_packages / "nvidia")) names.emplace_back("cudart");
    for (const std::string& component : components_to_install(request, toolkit.version))
      append(names, component_named(component).libraries);
    for (const std::string& name : names) {
      const std::optional<Path> file = find_library(toolkit, name);
      if (file && file->extension() == ".so" && file->parent_path().filename() != "stubs")
        libraries[module].push_back(*file);
    }
  }
  return libraries;
}

// After an upgrade of PyTorch to another major version of CUDA, no toolkit is better than this one.
PythonVariables evidence_of_fit(const Path& site_packages, const Toolkit& toolkit) {
  const Path file = site_packages / "torch" / "version.py";
  const std::string text = formatted("= '{}.", toolkit.version.part(0));
  return contains(try_read_file(file).value_or(""), text) ? PythonVariables{{file.string(), text}}
                                                          : PythonVariables();
}

std::string attachment_text(const PythonFolders& python, const ResolvedProfile& resolved) {
  const DropIn drop_in = make_shim(resolved.profile, resolved.toolchain);
  // The shim's nvcc sets what it needs. On Windows setuptools and PyTorch also run cl.exe, and would look for
  // a Visual Studio of their own choosing.
  Toolchain toolchain = resolved.toolchain;
  if (!os::is_windows()) toolchain.environment.clear();
  Exports exports = exports_of(toolchain, drop_in);
  exports.prepended.erase("LD_LIBRARY_PATH");
  add_build_aids(exports, toolchain, {(python.scripts / "pip").string()});
  if (os::is_windows()) exports = with_open_lists(exports, toolchain);
  // An environment that nobody has activated may hold the only ninja.
  exports.appended["PATH"].push_back(python.scripts.string());
  const CudaPackages packages = cuda_packages_in(python);

  PythonVariables variables = compiler_variables(toolchain.host);
  for (const auto& [name, value] : exports.variables) variables[name] = value.value_or("");
  for (const std::string& name : packages.variables) variables[name] = drop_in.cuda_home.string();
  // The libraries ask the GPU themselves, which need not be the one of the machine that attaches.
  if (!has(resolved.profile.architectures, "native"))
    variables.merge(architecture_variables(toolchain.architectures));
  const Strings without_gpu =
      toolchain.architectures.empty() ? usual_architectures(toolchain) : toolchain.architectures;

  return formatted(
      "# Written by `cukit attach`. `cukit detach` removes it, and so may you.\n"
      "import os; scope = {{}}; exec({}, scope); scope['attach'](needed={}, evidence={}, variables={}, "
      "without_gpu={}, first={}, last={}, libraries={})\n",
      python_bytes(embedded_file("attach.py")), python_value(Paths{drop_in.nvcc, toolchain.toolkit.nvcc}),
      python_value(evidence_of_fit(python.site_packages, toolchain.toolkit)), python_value(variables),
      python_value(architecture_variables(without_gpu)), python_value(exports.prepended),
      python_value(exports.appended),
      python_value(libraries_to_preload(packages, python.site_packages, toolchain.toolkit)));
}

}  // namespace

bool is_attached(const PythonFolders& python) { return is_file(python.site_packages / kAttachmentName); }

void require_writable(const PythonFolders& python) {
  if (is_folder(python.site_packages) && os::may_write_in(python.site_packages)) return;
  throw Error(formatted("cannot write in {}", python.site_packages),
              "use an environment of your own, or start Python with `cukit exec`");
}

void attach(const PythonFolders& python, const ResolvedProfile& resolved) {
  require_writable(python);
  if (!resolved.toolchain.host.cross_processor.empty()) {
    throw Error("this profile builds for another kind of machine", "name a native one with --profile",
                ExitCode::NoToolchain);
  }
  write_file_atomically(python.site_packages / kAttachmentName, attachment_text(python, resolved));
  record_use(python.site_packages / kAttachmentName);
}

bool detach(const PythonFolders& python) {
  if (!is_attached(python)) return false;
  if (!os::may_write_in(python.site_packages))
    throw Error(formatted("cannot write in {}", python.site_packages), "run this as the environment's owner");
  return fs::remove(python.site_packages / kAttachmentName);
}

}  // namespace cukit
