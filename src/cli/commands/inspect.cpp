#include <array>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "doctor/requirements.hpp"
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

std::vector<DeviceModule> modules_of(const std::vector<Binary>& binaries) {
  std::vector<DeviceModule> modules;
  for (const Binary& binary : binaries) append(modules, binary.modules);
  return modules;
}

Json requirements_json(const Requirements& needs) {
  const auto or_null = [](const Version& version) {
    return version.empty() ? Json() : Json(version.string());
  };
  return {{"driver", or_null(needs.driver.version)},
          {"driver_cuda", or_null(needs.driver.cuda)},
          {"driver_for_ptx", or_null(needs.driver_for_ptx.version)},
          {"driver_cuda_for_ptx", or_null(needs.driver_for_ptx.cuda)},
          {"glibc", or_null(needs.glibc)},
          {"glibcxx", or_null(needs.glibcxx)},
          {"cxxabi", or_null(needs.cxxabi)},
          {"cuda_libraries", needs.cuda_libraries},
          {"other_libraries", needs.other_libraries},
          {"home_paths", needs.home_paths}};
}

void print_requirements(const Requirements& needs) {
  const auto listed = [](const std::set<std::string>& names) {
    return join({names.begin(), names.end()}, ", ");
  };
  const auto or_newer = [](const Version& version) {
    return version.empty() ? "" : formatted("{} or newer", version);
  };
  std::set<std::string> libstdcxx;
  if (!needs.glibcxx.empty()) libstdcxx.insert(formatted("GLIBCXX_{}", needs.glibcxx));
  if (!needs.cxxabi.empty()) libstdcxx.insert(formatted("CXXABI_{}", needs.cxxabi));
  const auto driver = [&](const DriverNeed& need) {
    return need.version.empty() && !need.cuda.empty() ? "one for CUDA " + or_newer(need.cuda)
                                                      : or_newer(need.version);
  };
  const bool ptx_needs_more = std::tie(needs.driver_for_ptx.cuda, needs.driver_for_ptx.version) >
                              std::tie(needs.driver.cuda, needs.driver.version);
  std::vector<Strings> rows = {
      {"driver", driver(needs.driver)},
      {"driver, to compile its PTX", ptx_needs_more ? driver(needs.driver_for_ptx) : ""},
      {"glibc", or_newer(needs.glibc)},
      {"libstdc++", listed(libstdcxx)},
      {"CUDA libraries", listed(needs.cuda_libraries)},
      {"other libraries", listed(needs.other_libraries)},
      {"paths into your home", listed(needs.home_paths)}};
  std::erase_if(rows, [](const Strings& row) { return row.back().empty(); });
  if (!rows.empty()) print_line(formatted("\nOn another machine it needs:\n{}", aligned_table(rows, "  ")));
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

void print_inspection_json(const std::vector<Binary>& binaries, const InspectedMachine& machine) {
  const std::vector<DeviceModule> modules = modules_of(binaries);
  Json fields = {{"modules", modules.size()}, {"images", Json::array()}, {"gpus", Json::array()}};
  for (const auto& [image, count] : image_totals(modules)) {
    fields["images"].push_back({{"kind", name_of(image.kind)},
                                {"arch", image.target()},
                                {"ptx_version", image.ptx.empty() ? Json() : Json(image.ptx.string())},
                                {"count", count},
                                {"bytes", image.size}});
  }
  for (const Gpu& gpu : modules.empty() ? std::vector<Gpu>() : machine.gpus) {
    const Runnability verdict = runnability_of(modules, gpu.arch, machine.driver_cuda);
    fields["gpus"].push_back({{"name", gpu.name},
                              {"arch", formatted("sm_{}", gpu.arch)},
                              {"runs", name_of(verdict.runs)},
                              {"reason", verdict.reason},
                              {"fix", verdict.fix}});
  }
  for (const Binary& binary : binaries)
    fields["files"].push_back({{"name", binary.name}, {"modules", binary.modules.size()}});
  fields["needs"] = requirements_json(requirements_of(binaries));
  print_json(fields);
}

void print_device_code(const std::vector<DeviceModule>& modules, const InspectedMachine& machine) {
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

void print_inspection(const std::vector<Binary>& binaries, const InspectedMachine& machine) {
  const std::vector<DeviceModule> modules = modules_of(binaries);
  for (const Binary& binary : binaries) {
    if (binaries.size() > 1 && !binary.modules.empty()) print_line(styled(binary.name, Style::Dim));
  }
  if (modules.empty()) {
    print_line("It holds no device code.");
  } else {
    print_device_code(modules, machine);
  }
  print_requirements(requirements_of(binaries));
}

int run_inspect(const Arguments& arguments) {
  const InspectedMachine machine = machine_to_inspect_for(arguments);
  (arguments.has("--json") ? print_inspection_json : print_inspection)(
      read_binaries(arguments.operands.front()), machine);
  return 0;
}

Command describe_inspect() {
  return {
      .name = "inspect",
      .topic = Topic::Diagnose,
      .summary = "List the device code in a binary or wheel, and say what it needs to run",
      .example = "cukit inspect ./saxpy",
      .operands = {"FILE", Count::One,
                   "an executable, library, object, fat binary, cubin, PTX file, wheel or folder"},
      .options = {{"--arch", "LIST", "answer for these GPUs instead of this machine's, such as sm_75,sm_120"},
                  {"--driver-cuda", "V", "answer for a driver that supports this CUDA version"},
                  json_option()},
      .run = run_inspect};
}

const Registration kInspectCommand(describe_inspect);

}  // namespace
}  // namespace cukit::cli
