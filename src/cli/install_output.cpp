#include "cli/install_output.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

#include "base/text.hpp"
#include "install/platform.hpp"
#include "os/system.hpp"

namespace cukit::cli {
namespace {

// 0 unless every size is known.
std::uint64_t download_size(const std::vector<Package>& packages) {
  std::uint64_t total = 0;
  for (const Package& package : packages) {
    if (package.size == 0) return 0;
    total += package.size;
  }
  return total;
}

std::string licence_title(std::string licence) {
  // It comes from an index or a lock file, and must not be able to redraw the terminal.
  std::erase_if(licence, [](char letter) { return static_cast<unsigned char>(letter) < ' '; });
  if (has(Strings{"LicenseRef-NVIDIA-End-User-License-Agreement", "CUDA Toolkit"}, licence)) {
    return "NVIDIA's CUDA EULA (https://docs.nvidia.com/cuda/eula/)";
  }
  return licence.empty() ? "not stated" : licence;
}

}  // namespace

std::string plan_summary(const InstallPlan& plan, os::Stream stream) {
  std::set<std::string> licences;
  std::set<std::string> sources;
  for (const Package& package : plan.packages) {
    licences.insert(licence_title(package.licence));
    sources.emplace(source_name(package.source.value_or(plan.source)));
  }
  const std::uint64_t size = download_size(plan.packages);
  return formatted(
      "{}{} from {}: {} package{}, {} to download\n  licences: {}{}", styled(plan.id(), Style::Bold, stream),
      plan.components.empty() ? "" : " with " + join(plan.components, ", "),
      join({sources.begin(), sources.end()}, " and "), plan.packages.size(),
      plan.packages.size() == 1 ? "" : "s",
      size == 0 ? "a size that the index does not give" : readable_size(size),
      join({licences.begin(), licences.end()}, "; "),
      plan.tool == Tool::Msvc ? "\n  " + source_facts("microsoft").required_text("who_may_use") : "");
}

std::string package_table(const std::vector<Package>& packages) {
  std::vector<Strings> rows;
  rows.reserve(packages.size());
  for (const Package& package : packages) {
    rows.push_back({package.name, package.version, package.size == 0 ? "" : readable_size(package.size)});
  }
  return aligned_table(rows, "  ");
}

ProgressBar::ProgressBar(std::string title, const std::vector<Package>& packages)
    : title_(std::move(title)), package_count_(packages.size()), total_bytes_(download_size(packages)) {
  if (os::is_terminal(os::Stream::Err) && os::variable("TERM") != "dumb") {
    painter_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
  }
}

void ProgressBar::draw_until(const std::stop_token& stop) const {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any pause;
  while (!pause.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    // The cursor goes back to the start, so that a note printed meanwhile covers the bar.
    os::write(os::Stream::Err,
              formatted("\x1b[K{}\r", line(time.count()).substr(0, os::terminal_width(os::Stream::Err) - 1)));
  }
  os::write(os::Stream::Err, "\x1b[K");
}

std::string ProgressBar::line(double seconds) const {
  constexpr std::uint64_t kCells = 20;
  const std::uint64_t bytes = progress_.bytes;
  const std::uint64_t fetched = bytes - std::min<std::uint64_t>(progress_.resumed_bytes, bytes);
  const auto speed = static_cast<std::uint64_t>(static_cast<double>(fetched) / seconds);
  if (total_bytes_ == 0) {
    return formatted("{}  {} of {} packages  {}  {}/s", title_, progress_.packages.load(), package_count_,
                     readable_size(bytes), readable_size(speed));
  }
  const std::uint64_t done = std::min(bytes, total_bytes_);
  const std::uint64_t left = speed == 0 ? 0 : (total_bytes_ - done + speed - 1) / speed;
  return formatted("{} [{:<{}}] {} of {}  {}/s{}", title_, std::string(done * kCells / total_bytes_, '='),
                   kCells, readable_size(done), readable_size(total_bytes_), readable_size(speed),
                   speed == 0 ? "" : formatted("  {}:{:02} left", left / 60, left % 60));
}

}  // namespace cukit::cli
