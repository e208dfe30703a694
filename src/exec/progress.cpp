#include "exec/progress.hpp"

#include <map>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/image_choice.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

using std::chrono::milliseconds;
using StageTimes = std::vector<std::pair<std::string, milliseconds>>;

constexpr std::chrono::seconds kQuietStart(2);
constexpr std::chrono::seconds kLongBuild(30);
constexpr std::chrono::seconds kSavingWorthAdvice(60);

// A compile has two lines, whose fields tabs divide: "ID start MILLISECONDS FILE PROCESS", and then
// "ID OUTCOME MILLISECONDS", with a name and the milliseconds of each device stage.
struct CompileProgress {
  std::string file;
  std::string process;
  milliseconds started{};
  std::optional<milliseconds> ended;
  bool is_hit = false;
  StageTimes device_stages;
};

milliseconds since_epoch(std::chrono::system_clock::time_point time = std::chrono::system_clock::now()) {
  return std::chrono::duration_cast<milliseconds>(time.time_since_epoch());
}

milliseconds milliseconds_in(const std::string& field) {
  return milliseconds(parse_integer(field).value_or(0));
}

// A compile that went to the plain compiler, or that was killed, counts for nothing.
std::vector<CompileProgress> compiles_in(const Journal& journal) {
  std::map<std::string, CompileProgress> by_id;
  for (const std::string& line : journal.events(Event::Progress)) {
    const Strings fields = split(line, "\t");
    if (fields.size() == 5 && fields[1] == "start") {
      by_id[fields[0]] = {.file = fields[3], .process = fields[4], .started = milliseconds_in(fields[2])};
    } else if (fields.size() >= 3 && fields[1] == "plain") {
      by_id.erase(fields[0]);
    } else if (fields.size() >= 3 && by_id.contains(fields[0])) {
      CompileProgress& compile = by_id.at(fields[0]);
      compile.ended = milliseconds_in(fields[2]);
      compile.is_hit = fields[1] == "hit";
      for (std::size_t index = 3; index + 1 < fields.size(); index += 2)
        compile.device_stages.emplace_back(fields[index], milliseconds_in(fields[index + 1]));
    }
  }
  std::vector<CompileProgress> compiles;
  for (auto& [id, compile] : by_id) {
    if (compile.ended || !os::has_ended(compile.process)) compiles.push_back(std::move(compile));
  }
  return compiles;
}

std::string clock_text(milliseconds time) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time).count();
  return seconds < 60 ? formatted("{} s", seconds) : formatted("{} min {} s", seconds / 60, seconds % 60);
}

// The time of the stages, such as "ptxas sm_80" and "cicc compute_80", whose code these GPUs would not load.
milliseconds time_not_needed(const StageTimes& stages, const std::vector<int>& gpus) {
  const auto image_of = [](const std::string& stage) {
    return image_target(stage.starts_with("ptxas") ? ImageKind::Cubin : ImageKind::Ptx,
                        stage.substr(stage.find('_') + 1));
  };
  std::vector<ImageTarget> images;
  for (const auto& [stage, time] : stages) images.push_back(image_of(stage));
  std::vector<ImageTarget> needed = images_for(gpus, images, false);
  // A cubin needs the PTX that it was made from.
  for (const ImageTarget& image : std::vector(needed)) {
    std::vector<ImageTarget> sources = images;
    std::erase_if(sources, [](const ImageTarget& other) { return other.kind != ImageKind::Ptx; });
    append(needed, images_for({image.architecture}, sources, false));
  }
  milliseconds spare{};
  for (const auto& [stage, time] : needed.empty() ? StageTimes() : stages) {
    if (!has(needed, image_of(stage))) spare += time;
  }
  return spare;
}

std::string ending_fields(const LogRecord& record) {
  using enum CompileOutcome;
  const bool is_hit = record.outcome == Hit || record.outcome == RemoteHit;
  const std::string_view outcome = is_hit ? "hit" : "ran";
  std::string fields =
      formatted("{}\t{}", record.outcome == Passthrough ? "plain" : outcome, since_epoch().count());
  for (const StageRecord& stage : record.stages) {
    if (starts_with_any(stage.name, {"cicc compute_", "ptxas sm_"}))
      fields += formatted("\t{}\t{}", stage.name,
                          std::chrono::duration_cast<milliseconds>(stage.ended - stage.started).count());
  }
  return fields;
}

}  // namespace

CompileReport reported_compile(const os::Command& command, CompileEngine& engine,
                               const CompileOptions& options) {
  const std::optional<Build>& build = current_build();
  const Paths sources =
      build && !build->id.empty() ? engine.invocation_of(command.arguments).cuda_sources() : Paths();
  if (sources.empty()) return compile(command, engine, options);
  const std::string process = replace_all(os::process_identity(), "\n", " ");
  const std::string id = formatted("{} {}", process, since_epoch().count());
  record(*build, Event::Progress,
         formatted("{}\tstart\t{}\t{}\t{}", id, since_epoch().count(), sources.front().filename(), process));
  CompileReport report = compile(command, engine, options);
  record(*build, Event::Progress, formatted("{}\t{}", id, ending_fields(report.record)));
  return report;
}

std::string BuildProgress::status() const {
  const milliseconds now = since_epoch();
  if (now - since_epoch(began_) < kQuietStart) return "";
  std::vector<CompileProgress> running = compiles_in(journal_);
  const std::size_t done =
      std::erase_if(running, [](const CompileProgress& compile) { return compile.ended.has_value(); });
  if (running.empty()) return "";
  const CompileProgress& slowest = *std::ranges::min_element(running, {}, &CompileProgress::started);
  return formatted("cukit: {}, {} done, {} running; slowest: {}, {}", clock_text(now - since_epoch(began_)),
                   done, running.size(), slowest.file, clock_text(now - slowest.started));
}

std::string BuildProgress::summary() const {
  const milliseconds now = since_epoch();
  if (now - since_epoch(began_) < kLongBuild) return "";
  const std::vector<CompileProgress> compiles = compiles_in(journal_);
  if (compiles.empty()) return "";
  const auto time_of = [&](const CompileProgress& compile) {
    return compile.ended.value_or(now) - compile.started;
  };
  const CompileProgress& slowest = *std::ranges::max_element(compiles, {}, time_of);
  return formatted("cukit: {} {} in {}, {} from the cache; slowest: {}, {}.", compiles.size(),
                   compiles.size() == 1 ? "file" : "files", clock_text(now - since_epoch(began_)),
                   std::ranges::count(compiles, true, &CompileProgress::is_hit), slowest.file,
                   clock_text(time_of(slowest)));
}

std::string BuildProgress::only_arch_advice(const HostCompiler& host) const {
  if (setting("CUKIT_ONLY_ARCH")) return "";
  const std::vector<CompileProgress> compiles = compiles_in(journal_);
  milliseconds device_time{};
  for (const CompileProgress& compile : compiles) {
    for (const auto& [stage, time] : compile.device_stages) device_time += time;
  }
  // Asking the driver takes time of its own.
  if (device_time <= kSavingWorthAdvice) return "";
  std::vector<int> gpus;
  for (const Gpu& gpu : devices_for(host).gpus) gpus.push_back(gpu.arch);
  milliseconds spare{};
  for (const CompileProgress& compile : compiles) spare += time_not_needed(compile.device_stages, gpus);
  if (spare <= kSavingWorthAdvice) return "";
  return formatted(
      "cukit: {} of compiling went to GPUs that this machine lacks; `cukit exec --only-arch native` skips "
      "those.",
      clock_text(spare));
}

}  // namespace cukit
