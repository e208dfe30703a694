#include "exec/compiler_wrappers.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "detect/cross_host.hpp"
#include "os/system.hpp"
#include "profile/shim.hpp"

namespace cukit {
namespace {

constexpr std::string_view kWrappersPrefix = "compilers-";
// Beside the wrappers, this folder has a link to each one's compiler.
constexpr std::string_view kWrappedFolder = "wrapped";

// A name of another family than the profile's keeps its meaning, and only gains the toolkit.
std::map<std::string, Path> compilers_by_name(const HostCompiler& host) {
  // Debian's Python builds extensions with the long names.
  const std::string triple = formatted("{}-linux-gnu-", os::platform().processor);
  const std::vector<std::tuple<std::string, std::string, HostFamily>> names = {
      {"cc", "c++", host.family},
      {"gcc", "g++", HostFamily::Gcc},
      {triple + "gcc", triple + "g++", HostFamily::Gcc},
      {"clang", "clang++", HostFamily::Clang}};
  const std::optional<Path> c_compiler = c_compiler_beside(host);
  std::map<std::string, Path> compilers;
  for (const auto& [c, cxx, family] : names) {
    const bool is_own = family == host.family;
    if (const auto found = is_own && c_compiler ? c_compiler : find_on_path(c)) compilers[c] = *found;
    if (const auto found = is_own ? host.path : find_on_path(cxx)) compilers[cxx] = *found;
  }
  // One that is found on PATH may be ccache, which would find the wrapper again.
  std::erase_if(compilers, [](const auto& entry) { return real_path(entry.second).filename() == "ccache"; });
  return compilers;
}

Path write_wrappers(const HostCompiler& host, const DropIn& drop_in) {
  const std::map<std::string, Path> compilers = compilers_by_name(host);
  KeyBuilder key;
  key.add(drop_in.cuda_home.string());
  for (const auto& [name, compiler] : compilers) key.add(name).add(compiler.string());
  Path folder = shims_folder() / formatted("{}{}", kWrappersPrefix, key.key().substr(0, 10));
  if (is_file(folder / ".complete")) return folder;
  const std::unique_ptr<Lease> lock = Lease::take(shims_folder() / ".lock");
  fs::create_directories(folder / kWrappedFolder);
  for (const auto& [name, compiler] : compilers) {
    std::error_code exists;
    fs::create_symlink(compiler, folder / kWrappedFolder / name, exists);
    write_script(folder / name,
                 formatted("{0}\n[ -x \"$cukit\" ] || exec {3} \"$@\"\nexec \"$cukit\" {1} {2} {3} \"$@\"",
                           commands_to_find_cukit(), kHostCompilerOption,
                           shell_quoted(drop_in.cuda_home.string()), shell_quoted(compiler.string())));
  }
  write_file_atomically(folder / ".complete", "");
  return folder;
}

}  // namespace

void add_compiler_wrappers(Exports& exports, const HostCompiler& host, const DropIn& drop_in) {
  if (os::is_windows() || !host.cross_processor.empty()) {
    exports.variables.merge(compiler_defaults(host));
    return;
  }
  const Path wrappers = write_wrappers(host, drop_in);
  exports.prepended["PATH"].push_back(wrappers);
  // Container images often give the full path of the very compiler that a wrapper stands for.
  for (const char* const name : {"CC", "CXX"}) {
    const Path named = os::variable(name).value_or("");
    const Path wrapper = wrappers / named.filename();
    if (!named.is_absolute() || shell_quoted(wrapper.string()) != wrapper) continue;
    if (const std::optional<Path> compiler = wrapped_compiler(wrapper);
        compiler && real_path(*compiler) == real_path(named))
      exports.variables[name] = wrapper.string();
  }
  // On a machine whose only compiler is cukit's, the archiver and the linker lie beside that.
  if (!find_on_path("ar")) exports.prepended["PATH"].push_back(host.path.parent_path());
}

bool is_wrapper_folder(const Path& folder) {
  return folder.filename().string().starts_with(kWrappersPrefix) && is_folder(folder / kWrappedFolder);
}

std::optional<Path> wrapped_compiler(const Path& program) {
  const Path wrapper = is_wrapper_folder(program) ? program / "c++" : program;
  if (!is_wrapper_folder(wrapper.parent_path())) return std::nullopt;
  std::error_code absent;
  Path compiler = fs::read_symlink(wrapper.parent_path() / kWrappedFolder / wrapper.filename(), absent);
  return absent ? std::nullopt : std::optional(std::move(compiler));
}

}  // namespace cukit
