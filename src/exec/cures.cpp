#include "exec/cures.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/architectures.hpp"
#include "doctor/runnability.hpp"
#include "install/components.hpp"

namespace cukit {
namespace {

DeviceModule module_of(const std::string& images) {
  DeviceModule module;
  for (const std::string& name : split(images, ",")) {
    const std::string number = name.substr(name.find('_') + 1);
    module.push_back({.kind = name.starts_with("compute_") ? ImageKind::Ptx : ImageKind::Cubin,
                      .architecture = parse_architecture(number).value_or(0),
                      .suffix = number.substr(number.find_last_of("0123456789") + 1)});
  }
  return module;
}

}  // namespace

std::string with_source_lines(std::string_view log) {
  constexpr int kMostFiles = 20;
  std::string whole;
  int files = 0;
  for (const std::string_view line : lines_of(log)) {
    whole.append(line).push_back('\n');
    const std::size_t close = line.find("): error");
    const std::size_t open = close == std::string_view::npos ? close : line.rfind('(', close);
    if (open == std::string_view::npos || !contains(line, "argument") || ++files > kMostFiles) continue;
    const Path file = trim(line.substr(0, open));
    const Strings source = is_file(file) ? try_read_lines(file) : Strings();
    const std::int64_t number = parse_integer(line.substr(open + 1, close - open - 1)).value_or(0);
    if (number > 0 && number <= std::ssize(source)) whole += formatted("  {}\n", source[number - 1]);
  }
  return whole;
}

Cure cure_in(const std::vector<ExplainedFinding>& findings, std::string_view log) {
  Cure whole;
  for (const ExplainedFinding& finding : findings) {
    // CMake's modules spell a library's name in many ways, such as CUDNN_LIBRARY or CUDA_curand_LIBRARY.
    for (const Component& component : known_components()) {
      if (finding.id == "cmake-library-missing" && !finding.cure && !component.headers.empty() &&
          contains(lower_case(finding.evidence), component.name))
        whole.components.push_back(component.name);
    }
    whole.drops_build_isolation |= finding.id == "build-isolation";
    if (!finding.cure) continue;
    append(whole.components, finding.cure->components);
    if (!whole.host) whole.host = finding.cure->host;
    if (whole.oldest_cuda || whole.newest_cuda) continue;
    whole.oldest_cuda = finding.cure->oldest_cuda;
    whole.newest_cuda = finding.cure->newest_cuda;
  }
  // The header guards and the toolchain file for CMake say this.
  for (const Component& component : known_components()) {
    if (contains(log, formatted("cukit setup --with {}`", component.name)))
      whole.components.push_back(component.name);
  }
  std::ranges::sort(whole.components);
  whole.components.erase(std::ranges::unique(whole.components).begin(), whole.components.end());
  return whole;
}

std::string repair_note(const Strings& phrases) {
  return formatted("cukit: note: {}. CUKIT_REPAIR=off leaves commands as they are.", join(phrases, "; "));
}

std::string note_on_unusable_code(const Strings& compiles, const std::vector<Gpu>& gpus) {
  // A compile that names no architecture has PTX for every GPU.
  if (compiles.empty() || has(compiles, "")) return "";
  std::vector<DeviceModule> modules;
  for (const std::string& images : compiles) modules.push_back(module_of(images));
  for (const Gpu& gpu : gpus) {
    if (runnability_of(modules, gpu.arch, std::nullopt).runs != Runs::Not) continue;
    return formatted(
        "cukit: note: this build holds nothing that your {} (sm_{}) can run. Clean it, and build "
        "it again with `cukit exec --add-arch native`.",
        gpu.name, gpu.arch);
  }
  return "";
}

}  // namespace cukit
