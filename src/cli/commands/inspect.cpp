#include <array>
#include <fstream>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "doctor/runnability.hpp"

namespace cukit::cli {
namespace {

// The images of one kind and target, over all modules.
struct ImageTotal {
  DeviceImage image;
  std::size_t count = 0;
};

std::vector<ImageTotal> image_totals(const std::vector<DeviceModule>& modules) {
  std::map<std::tuple<ImageKind, int, std::string, Version>, ImageTotal> totals;
  for (const DeviceModule& images : modules) {
    for (const DeviceImage& image : images) {
      ImageTotal& total = totals[{image.kind, image.architecture, image.suffix, image.ptx}];
      const std::uint64_t earlier = total.image.size;
      total.image = image;
      total.image.size += earlier;
      ++total.count;
    }
  }
  std::vector<ImageTotal> list;
  list.reserve(totals.size());
  for (const auto& [key, total] : totals) list.push_back(total);
  return list;
}

std::vector<DeviceModule> modules_to_inspect(const Path& path) {
  std::ifstream file;
  if (is_file(path)) file.open(path, std::ios::binary);
  if (!file.is_open()) {
    throw Error(formatted("cannot read {}", path),
                "name an executable, library, object, fat binary, cubin or PTX file");
  }
  std::vector<DeviceModule> modules = read_device_code(file);
  if (modules.empty()) {
    throw Error(formatted("{} holds no device code", path),
                "name a file that nvcc built; a program's kernels may lie in a library that it loads");
  }
  return modules;
}

struct InspectedMachine {
  std::vector<Gpu> gpus;
  std::optional<Version> driver_cuda;
};

InspectedMachine machine_to_inspect_for(const Arguments& arguments) {
  InspectedMachine machine;
  for (const std::string& name : architectures_named(arguments.values("--arch"))) {
    machine.gpus.push_back({"", *parse_architecture(name)});
  }
  if (machine.gpus.empty()) {
    const Devices devices = detect_devices();
    machine.gpus = devices.gpus;
    if (devices.driver) machine.driver_cuda = devices.driver->cuda_version;
  }
  if (const std::optional<std::string> written = arguments.value("--driver-cuda")) {
    machine.driver_cuda = parse_cuda_spec(*written);
    if (!machine.driver_cuda || machine.driver_cuda->part(0) >= 100) {
      throw Error(formatted("`{}` is not a CUDA version", *written),
                  "give the one that nvidia-smi shows, such as 12.4", ExitCode::Usage);
    }
  }
  return machine;
}

void print_inspection_json(const std::vector<DeviceModule>& modules, const InspectedMachine& machine) {
  Json fields = {{"modules", modules.size()}, {"images", Json::array()}, {"gpus", Json::array()}};
  for (const auto& [image, count] : image_totals(modules)) {
    fields["images"].push_back({{"kind", name_of(image.kind)},
                                {"arch", image.target()},
                                {"ptx_version", image.ptx.empty() ? Json() : Json(image.ptx.string())},
                                {"count", count},
                                {"bytes", image.size}});
  }
  for (const Gpu& gpu : machine.gpus) {
    const Runnability verdict = runnability_of(modules, gpu.arch, machine.driver_cuda);
    fields["gpus"].push_back({{"name", gpu.name},
                              {"arch", formatted("sm_{}", gpu.arch)},
                              {"runs", name_of(verdict.runs)},
                              {"reason", verdict.reason},
                              {"fix", verdict.fix}});
  }
  print_json(fields);
}

void print_inspection(const std::vector<DeviceModule>& modules, const InspectedMachine& machine) {
  std::vector<Strings> rows;
  for (const auto& [image, count] : image_totals(modules)) {
    rows.push_back(
        {image.kind == ImageKind::Ptx ? formatted("PTX {}", image.ptx) : std::string(name_of(image.kind)),
         image.target(), readable_size(image.size), count > 1 ? formatted("in {} modules", count) : ""});
  }
  print_line(aligned_table(rows) + "\n");
  if (machine.gpus.empty()) print_line("There is no GPU here; `--arch sm_90` answers for one that you name.");
  const std::array words = {styled("runs natively", Style::Good), styled("runs through JIT", Style::Warning),
                            styled("runs in part", Style::Warning), styled("does not run", Style::Bad)};
  for (const Gpu& gpu : machine.gpus) {
    const Runnability verdict = runnability_of(modules, gpu.arch, machine.driver_cuda);
    const std::string name =
        gpu.name.empty() ? formatted("sm_{}", gpu.arch) : formatted("{} (sm_{})", gpu.name, gpu.arch);
    print_line(
        formatted("{}: {}: {}", name, words.at(static_cast<std::size_t>(verdict.runs)), verdict.reason));
    if (!verdict.fix.empty()) print_line("  fix: " + verdict.fix);
  }
}

int run_inspect(const Arguments& arguments) {
  const InspectedMachine machine = machine_to_inspect_for(arguments);
  (arguments.has("--json") ? print_inspection_json : print_inspection)(
      modules_to_inspect(arguments.operands.front()), machine);
  return 0;
}

Command describe_inspect() {
  return {
      .name = "inspect",
      .topic = Topic::Diagnose,
      .summary = "List the device code in a binary, and say whether it runs here",
      .example = "cukit inspect ./saxpy",
      .operands = {"FILE", Count::One, "an executable, library, object, fat binary, cubin or PTX file"},
      .options = {{"--arch", "LIST", "answer for these GPUs instead of this machine's, such as sm_75,sm_120"},
                  {"--driver-cuda", "V", "answer for a driver that supports this CUDA version"},
                  json_option()},
      .run = run_inspect};
}

const Registration kInspectCommand(describe_inspect);

}  // namespace
}  // namespace cukit::cli
