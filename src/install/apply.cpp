#include <map>
#include <numeric>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "install/archive/tree.hpp"
#include "install/board.hpp"
#include "install/download.hpp"
#include "install/install.hpp"
#include "install/moves.hpp"
#include "install/source.hpp"
#include "install/store.hpp"
#include "install/store_transaction.hpp"
#include "net/address.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Each lane downloads, hashes and unpacks one package at a time, in some 15 MB of memory.
constexpr unsigned kLanes = 4;

// Opens each of a plan's sources when it is first needed. Only that first use is unsafe beside other threads.
class PlanSources {
 public:
  PlanSources(const InstallPlan& plan, const std::optional<std::string>& mirror)
      : plan_(plan), mirror_(mirror) {}

  Source& own() { return of({}); }

  Source& of(const Package& package) {
    const SourceKind kind = package.source.value_or(plan_.source);
    if (!open_.contains(kind))
      open_.emplace(
          kind,
          open_source(kind, mirror_, package_platform(plan_.tool, plan_.platform, plan_.target), plan_.tool));
    return *open_.at(kind);
  }

 private:
  const InstallPlan& plan_;
  const std::optional<std::string>& mirror_;
  std::map<SourceKind, std::unique_ptr<Source>> open_;
};

// Largest first, so that the lanes end together. The first failure stops the others.
void for_each_download(PlanSources& sources, const std::vector<Package>& packages,
                       const std::function<void(std::size_t index, DownloadJob job)>& work) {
  std::stop_source failed;
  std::vector<DownloadJob> jobs;
  jobs.reserve(packages.size());
  for (const Package& package : packages) {
    Source& source = sources.of(package);
    jobs.push_back({.package = package, .location = source.location_of(package), .stop = failed.get_token()});
    if (!source.has_exact_sizes()) jobs.back().package.size = 0;
  }
  std::vector<std::size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t index) { return packages[index].size; });
  std::exception_ptr failure;
  parallel_for(order.size(), kLanes, [&](std::size_t turn) {
    try {
      if (!failed.stop_requested()) work(order[turn], jobs[order[turn]]);
    } catch (...) {
      if (failed.request_stop()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

// The same release with other packages, as a lock file may pin, goes beside the first.
Path new_place_for(const InstallPlan& plan) {
  Path plain = store_folder() / plan.id();
  if (!fs::exists(plain)) return plain;
  KeyBuilder hashes;
  for (const Package& package : plan.packages) hashes.add(package.sha256);
  return store_folder() / formatted("{}-{}", plan.id(), hashes.key().substr(0, 8));
}

// Returns the file without which an install is of no use.
std::string main_file_of(const InstallPlan& plan) {
  if (plan.tool == Tool::Msvc) return "VC/Auxiliary/Build/vcvarsall.bat";
  if (plan.tool == Tool::Libpython) return "include/Python.h";
  if (plan.target.empty())
    return formatted("bin/{}{}", tool_program(plan.tool), os::platform().executable_suffix);
  if (plan.tool == Tool::Cuda) return "include/cuda_runtime.h";
  return formatted("bin/{}-{}", install_platform(plan.target).triple, tool_program(plan.tool));
}

void check_is_usable(const InstallPlan& plan, const Path& tree) {
  const std::string file = main_file_of(plan);
  if (is_file(tree / file)) return;
  throw Error(formatted("the packages of {} hold no {}", plan.id(), file),
              "nothing was installed; try another mirror or --source");
}

// Fetches the packages and lays them over the tree.
void add_packages(const Installed& result, const std::vector<Package>& packages, PlanSources& sources,
                  const StoreTransaction& work, const Path& tree, DownloadProgress& progress) {
  const Source& own = sources.own();
  const TomlReader limits = source_facts("limits");
  const UnpackLimits unpack_limits{static_cast<std::uint64_t>(*limits.integer("unpacked_bytes")),
                                   static_cast<std::uint64_t>(*limits.integer("entries"))};
  const auto folder_of = [&](std::size_t index) { return work.scratch() / std::to_string(index); };
  std::vector<std::vector<Link>> links(packages.size());
  for_each_download(sources, packages, [&](std::size_t index, DownloadJob job) {
    const Source& source = sources.of(job.package);
    const Placement place = [&](const std::string& entry) {
      const std::optional<std::string> path = source.place(result.plan, job.package, entry);
      return path && job.package.source ? own.place_borrowed(*path) : path;
    };
    if (!local_file_of(job.location.addresses.front())) job.kept_file = work.downloads() / job.package.sha256;
    download(job, progress, [&](const ByteSource& bytes) {
      fs::remove_all(folder_of(index));
      links[index] = unpack(bytes, job.package.path, folder_of(index), place, unpack_limits);
    });
    source.finish_package(result.plan, job.package, folder_of(index), result.folder);
    ++progress.packages;
  });

  // The plan's order decides which of two namesakes wins, so that the network has no say.
  for (std::size_t index = 0; index < packages.size(); ++index) merge_into(tree, folder_of(index));
  for (std::size_t index = 0; index < packages.size(); ++index) {
    for (const Link& link : links[index]) add_link(tree, link, packages[index].path);
  }
}

Installed install_packages(const InstallPlan& plan, const std::optional<std::string>& mirror,
                           DownloadProgress& progress, const Notify& notify) {
  // A lock file's plan has not been through plan_install().
  if (const std::optional<Error> refusal = board_refusal({plan.tool, plan.version})) throw Error(*refusal);
  StoreTransaction work(plan.id(), notify);
  if (const std::optional<Installed> complete = find_complete(plan)) return *complete;
  const std::optional<Installed> base = install_to_extend(plan);
  const std::vector<Package> packages = packages_to_fetch(plan);
  Installed result{base ? base->plan : plan, base && !base->is_shared() ? base->folder : new_place_for(plan)};
  if (base) append(result.plan.packages, packages);
  result.plan.add_components(plan.components);

  const Path tree = work.scratch() / "tree";
  fs::create_directories(tree);
  if (base && base->is_shared())
    notify(formatted(
        "{} is shared, so it is copied to your store; a profile gets the copy from `cukit setup --with`",
        base->folder));
  if (base) clone_tree(base->folder, tree);
  if (const std::optional<Path> earlier = base ? moved_from(base->folder) : std::nullopt)
    notify(formatted("{} was moved from {}; repairing it", base->id(), *earlier));
  // Nothing in MSVC's tree names its folder, so a move leaves nothing to repair.
  if (plan.tool != Tool::Msvc) settle_tree(tree, result.folder);
  if (!base || result.plan != base->plan) {
    PlanSources sources(plan, mirror);
    add_packages(result, packages, sources, work, tree, progress);
    sources.own().finish_tree(result.plan, tree, result.folder);
  }
  check_is_usable(plan, tree);
  write_file_atomically(tree / kReceiptName, plans_text({result.plan}));
  work.commit(tree, result.folder);
  return result;
}

void fill_mirror(const InstallPlan& plan, const std::optional<std::string>& mirror, const Path& folder,
                 DownloadProgress& progress) {
  const std::unique_ptr<Lease> lock = Lease::take_alone(folder / ".lock");
  PlanSources sources(plan, mirror);
  for_each_download(sources, plan.packages, [&](std::size_t /*index*/, DownloadJob job) {
    const Path file = folder / job.package.path;
    fs::create_directories(file.parent_path());
    job.kept_file = is_file(file) ? file : Path(file) += ".part";
    download(job, progress, [](const ByteSource&) {});
    os::rename(*job.kept_file, file);
    ++progress.packages;
  });
  for (const std::string& name : source_names()) {
    InstallPlan part = plan;
    std::erase_if(part.packages, [&](const Package& package) {
      return package.source.value_or(plan.source) != source_named(name);
    });
    if (!part.packages.empty()) sources.of(part.packages.front()).write_index(part, folder);
  }
}

}  // namespace

Installed apply_plan(const InstallPlan& plan, const std::optional<std::string>& mirror,
                     DownloadProgress& progress, const Notify& notify) {
  try {
    return install_packages(plan, mirror, progress, notify);
  } catch (const fs::filesystem_error& problem) {
    throw_write_error(problem.path1(), problem.code());
  }
}

void download_to_mirror(const InstallPlan& plan, const std::optional<std::string>& mirror, const Path& folder,
                        DownloadProgress& progress) {
  try {
    fill_mirror(plan, mirror, folder, progress);
  } catch (const fs::filesystem_error& problem) {
    throw_write_error(problem.path1(), problem.code());
  }
}

}  // namespace cukit
