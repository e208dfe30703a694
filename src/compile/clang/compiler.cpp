#include "compile/clang/compiler.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Named after its text, so that two releases of cukit can share the folder.
std::string prelude_name() {
  return formatted("cukit_prelude_{}.h", hash_of(embedded_file("clang_prelude.cuh")).substr(0, 8));
}

void write_support_headers(const ClangSetting& setting) {
  const auto provide = [&](const std::string& name, std::string_view text) {
    if (try_read_file(setting.support_folder / name) != text)
      write_file_atomically(setting.support_folder / name, text);
  };
  provide(prelude_name(), embedded_file("clang_prelude.cuh"));
  // Clang's wrapper includes this header of cuRAND's in every file, and a minimal toolkit lacks it.
  provide("curand_mtgp32_kernel.h", "");
}

// Clang wants bin, include and nvvm side by side, as conda has them under targets/ and Debian in lib/cuda.
Path cuda_folder_of(const Toolkit& toolkit) {
  Paths candidates = {toolkit.root, toolkit.root / "lib" / "cuda"};
  for (const Path& headers : toolkit.include_folders) candidates.push_back(headers.parent_path());
  for (const Path& folder : candidates) {
    if (is_file(folder / "include" / "cuda.h") && is_folder(folder / "nvvm" / "libdevice")) return folder;
  }
  return toolkit.root;
}

// Objects are linked by the host compiler, so they must be made for its C and C++ libraries.
Strings library_arguments_of(const HostCompiler& host) {
  if (host.family != HostFamily::Gcc) return {};
  Strings arguments = {
      "--no-default-config", "--target=" + answer_of(host, "-dumpmachine"),
      "--gcc-install-dir=" + real_path(answer_of(host, "-print-libgcc-file-name")).parent_path().string()};
  if (const std::string sysroot = answer_of(host, "-print-sysroot"); !sysroot.empty()) {
    arguments.push_back("--sysroot=" + real_path(sysroot).string());
  }
  return arguments;
}

// Each copy gets a folder named after its text, since toolkits share the support folder.
Strings mended_header_arguments(const ClangSetting& setting) {
  Strings arguments;
  for (const HeaderMend& mend : clang_facts().mends) {
    const std::optional<Path> header = find_header(setting.toolchain.toolkit, mend.header);
    const std::optional<std::string> text = header ? try_read_file(*header) : std::nullopt;
    if (!text || !contains(*text, mend.from)) continue;
    const std::string mended = replace_all(*text, mend.from, mend.to);
    const Path folder = setting.support_folder / hash_of(mended).substr(0, 12);
    write_file_atomically(folder / mend.header, mended);
    append(arguments, {"-isystem", folder.string()});
  }
  return arguments;
}

Strings setting_arguments(const ClangSetting& setting) {
  const Toolkit& toolkit = setting.toolchain.toolkit;
  Strings arguments = library_arguments_of(setting.toolchain.host);
  arguments.push_back("--cuda-path=" + cuda_folder_of(toolkit).string());
  append(arguments, mended_header_arguments(setting));
  // Clang would search them last, after any other toolkit's headers in /usr/local/include.
  for (const Path& folder : toolkit.include_folders) {
    if (folder != "/usr/include") append(arguments, {"-isystem", folder.string()});
  }
  append(arguments, {"-idirafter", setting.support_folder.string()});
  return arguments;
}

// Why it does not work; nothing if it does.
std::optional<std::string> clang_probe_failure(const ProvenClang& clang, const ClangSetting& setting) {
  if (clang.version.part(0) < clang_facts().least_version) return "too old";
  const TempDir folder;
  const std::string source = (folder.path() / "probe.cu").string();
  write_file(source, embedded_file("probes/clang_probe.cu"));
  const DeviceTarget target{default_architecture(setting.architectures)};
  os::Command compile{clang.program, device_pass_arguments(clang, {}, {target}, target)};
  append(compile.arguments, {"-S", source, "-o", source + ".ptx"});
  const os::Command assemble{toolkit_program(setting.toolchain.toolkit, "ptxas"),
                             {"-arch=sm_" + target.architecture, source + ".ptx", "-o", source + ".cubin"}};
  for (const os::Command& command : {compile, assemble}) {
    const os::Completed result = os::capture(command);
    if (result.succeeded()) continue;
    for (const std::string_view line : lines_of(result.err)) {
      if (contains(line, "error")) return std::string(line.substr(line.find("error")));
    }
    return formatted("{} exited with {}", command.program.filename(), result.exit_code);
  }
  return std::nullopt;
}

std::vector<HostCompiler> clang_candidates(const Toolchain& toolchain) {
  std::vector<HostCompiler> found =
      toolchain.clang ? std::vector{host_at(*toolchain.clang)} : find_hosts().found;
  std::erase_if(found, [](const HostCompiler& each) { return each.family != HostFamily::Clang; });
  std::ranges::sort(found, std::ranges::greater(), &HostCompiler::version);
  return found;
}

std::string clang_stamp(const Path& program) { return KeyBuilder().add_stamp(program).key(); }

Strings pass_arguments(const ProvenClang& clang, const Strings& side, const Strings& translated,
                       const std::vector<DeviceTarget>& all) {
  Strings arguments = clang_facts().always;
  append(arguments, side);
  append(arguments, {"-include", prelude_name()});
  // Clang would list only the architecture of this one pass.
  append(arguments, {"-U__CUDA_ARCH_LIST__", "-D__CUDA_ARCH_LIST__=" + architecture_list(all)});
  append(arguments, translated);
  append(arguments, clang.arguments);
  return arguments;
}

}  // namespace

Path toolkit_program(const Toolkit& toolkit, std::string_view name) {
  return find_program(name, {toolkit.nvcc.parent_path(), toolkit.root / "bin"}).value_or(name);
}

ProvenClang find_clang(const ClangSetting& setting) {
  if (os::is_windows()) {
    throw Error("the Clang engine does not run on Windows", "use `--engine nvcc`", ExitCode::NoToolchain);
  }
  const Toolchain& toolchain = setting.toolchain;
  write_support_headers(setting);
  KeyBuilder key;
  key.add_stamp(toolchain.toolkit.nvcc).add_stamp(toolchain.host.path).add(setting.support_folder.string());
  for (const Path& folder : toolchain.toolkit.include_folders) key.add(folder.string());
  // A Clang that is installed later may be newer.
  key.add(toolchain.clang.value_or("").string());
  for (const Path& store : store_folders()) key.add_stamp(store);
  const Memo memo("clang-engine", key);
  const Path cuda_folder = cuda_folder_of(toolchain.toolkit);
  if (const std::optional<Strings> known = memo.recall(3);
      known && known->at(1) == clang_stamp(known->at(0))) {
    return {known->at(0),
            Version::parse(known->at(2)).value_or(Version()),
            cuda_folder,
            {known->begin() + 3, known->end()}};
  }

  const Strings arguments = setting_arguments(setting);
  std::string tried;
  for (const HostCompiler& candidate : clang_candidates(toolchain)) {
    ProvenClang clang{candidate.path, candidate.version, cuda_folder, arguments};
    if (const std::optional<std::string> failure = clang_probe_failure(clang, setting)) {
      tried += formatted("\n  {} ({}): {}", title_of(candidate), candidate.path, *failure);
      continue;
    }
    Strings fields = {clang.program.string(), clang_stamp(clang.program), clang.version.string()};
    append(fields, arguments);
    memo.remember(fields);
    return clang;
  }
  const std::string& suggested = clang_facts().suggested;
  throw Error(formatted("the Clang engine has no Clang that works with {} and {}{}",
                        title_of(toolchain.toolkit), title_of(toolchain.host), tried),
              formatted("run `cukit install {}`{}, or use `--engine nvcc`", suggested,
                        toolchain.clang ? formatted(" and `cukit config --clang {}`", suggested) : ""),
              ExitCode::NoToolchain);
}

ProvenClang clang_for_editors(const ClangSetting& setting) {
  write_support_headers(setting);
  return {setting.toolchain.clang.value_or("clang++"),
          {},
          cuda_folder_of(setting.toolchain.toolkit),
          setting_arguments(setting)};
}

Strings host_pass_arguments(const ProvenClang& clang, const Translation& translation,
                            const std::vector<DeviceTarget>& all) {
  return pass_arguments(clang, {"--cuda-host-only", "--offload-arch=sm_" + all.front().architecture},
                        translation.host, all);
}

Strings device_pass_arguments(const ProvenClang& clang, const Translation& translation,
                              const std::vector<DeviceTarget>& all, const DeviceTarget& target) {
  return pass_arguments(clang, {"--cuda-device-only", "--offload-arch=sm_" + target.architecture},
                        translation.device, all);
}

}  // namespace cukit
