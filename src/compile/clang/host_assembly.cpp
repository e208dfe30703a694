#include "compile/clang/host_assembly.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// Clang derives the name of a relocatable module from the source's name as given, so that two files called
// kernel.cu could not be linked together.
std::string with_module_name(std::string_view assembly, std::string_view unique) {
  constexpr std::string_view kWrapper = "\t.globl\t__fatbinwrap";
  const std::size_t line = assembly.rfind(kWrapper);
  if (line == std::string_view::npos) return std::string(assembly);
  std::string_view name = assembly.substr(line + kWrapper.size());
  name = name.substr(0, name.find_first_of(" \t\n"));
  // The same length, since the name is also data with a size.
  constexpr std::string_view kPrefix = "__nv_";
  return replace_all(assembly, name, formatted("{}{}", kPrefix, unique).substr(0, name.size()));
}

// Clang registers a file's kernels after its global objects are made, whose constructors may launch one.
std::string with_kernels_registered_first(std::string assembly) {
  const std::string entry = contains(assembly, "\t.xword\t__cuda_module_ctor") ? "\t.xword\t" : "\t.quad\t";
  const std::string registration = entry + "__cuda_module_ctor\n";
  const std::size_t place = assembly.rfind(registration);
  const std::size_t list = assembly.rfind("\t.section\t.init_array", place);
  if (place == std::string::npos || list == std::string::npos) return assembly;
  const std::size_t first = assembly.find(entry, list);
  return assembly.erase(place, registration.size()).insert(first, registration);
}

}  // namespace

std::optional<std::string> with_fatbin_file(std::string_view assembly, const Path& fatbin) {
  const std::string data = formatted("\t.ascii\t\"{}\"\n\t.size\t", kFatbinPlaceholder);
  const std::size_t start = assembly.find(data);
  if (start == std::string_view::npos) {
    return contains(assembly, "\t.section\t.nvFatBinSegment") ? std::nullopt
                                                              : std::optional(std::string(assembly));
  }
  const std::size_t end = assembly.find('\n', start + data.size());
  if (end == std::string_view::npos) return std::nullopt;
  std::string escaped;
  for (const char letter : fatbin.string())
    escaped += formatted("\\{:03o}", static_cast<unsigned char>(letter));
  return formatted("{}\t.incbin\t\"{}\"{}", assembly.substr(0, start), escaped, assembly.substr(end));
}

StageResult perform(const action::EmbedDeviceCode& action, const StageJob& job) {
  const Paths& inputs = job.stage.inputs;
  const std::optional<std::string> text = with_fatbin_file(read_file(inputs[0]), inputs[1]);
  if (!text)
    throw Error("this Clang embeds device code in a way that cukit does not know", "use `--engine nvcc`");
  write_file(inputs[2], with_kernels_registered_first(with_module_name(*text, action.unit_id)));
  return job.run(job.stage);
}

}  // namespace cukit
