// Processors and memory, as the kernel and the control groups around this process limit them.
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <limits>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/memory.hpp"
#include "os/system.hpp"

namespace cukit::os {
namespace {

Strings words_in(const Path& file, std::string_view separators) {
  const std::optional<std::string> text = try_read_file(file);
  return text ? split(*text, separators) : Strings();
}

// The word at `index` of a kernel file, as a number. "max" and -1, which mean no limit, give nothing.
std::optional<std::int64_t> number_in(const Path& file, std::size_t index = 0) {
  const Strings words = words_in(file, " /\n");
  const std::optional<std::int64_t> number =
      index < words.size() ? parse_integer(words[index]) : std::nullopt;
  return number && *number >= 0 ? number : std::nullopt;
}

std::optional<std::int64_t> number_after(const Path& file, std::string_view label) {
  const Strings words = words_in(file, " \t\n");
  const auto found = std::ranges::find(words, label);
  return words.end() - found > 1 ? parse_integer(found[1]) : std::nullopt;
}

// A container may have its own group mounted as the top, while the kernel still gives the whole path.
Strings names_below(const Path& top, std::string_view group) {
  Strings names = split(group, "/");
  while (!names.empty() && !is_folder(top / join(names, "/"))) names.erase(names.begin());
  return names;
}

// This process's group and all above it, in both versions of control groups.
Paths control_groups(std::string_view controller) {
  Paths folders;
  for (const std::string& line : try_read_lines("/proc/self/cgroup")) {
    // A line is "number:controller,controller:path".
    const std::size_t path_start = line.find(":/") + 1;
    const bool unified = line.starts_with("0::");
    if (!unified && !has(split(line.substr(0, path_start), ":,"), controller)) continue;
    Path folder = unified ? Path("/sys/fs/cgroup") : Path("/sys/fs/cgroup") / controller;
    folders.push_back(folder);
    for (const std::string& name : names_below(folder, line.substr(path_start)))
      folders.push_back(folder /= name);
  }
  return folders;
}

std::int64_t count_processors() {
  cpu_set_t allowed;
  std::int64_t count =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  const auto limit_to = [&](std::optional<std::int64_t> quota, std::optional<std::int64_t> period) {
    if (quota && period > 0) count = std::min(count, (*quota + *period - 1) / *period);
  };
  for (const Path& group : control_groups("cpu")) {
    limit_to(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
    limit_to(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  return std::max<std::int64_t>(count, 1);
}

}  // namespace

unsigned usable_processors() {
  static const auto kCount = static_cast<unsigned>(count_processors());
  return kCount;
}

Memory memory() {
  const auto machine = [](std::string_view label) {
    const std::optional<std::int64_t> kilobytes = number_after("/proc/meminfo", label);
    return kilobytes ? *kilobytes * 1024 : std::numeric_limits<std::int64_t>::max();
  };
  std::int64_t limit = machine("MemTotal:");
  std::int64_t available = machine("MemAvailable:");
  Path limiting_group;
  // A group's page cache gives way when needed, but its anonymous memory and its files in tmpfs do not.
  const auto limit_to = [&](const Path& limit_file, std::initializer_list<std::string_view> used_labels) {
    const std::optional<std::int64_t> allowed = number_in(limit_file);
    if (!allowed) return;
    std::int64_t left = *allowed;
    for (const std::string_view label : used_labels)
      left -= number_after(limit_file.parent_path() / "memory.stat", label).value_or(0);
    if (*allowed < limit) limiting_group = limit_file.parent_path();
    limit = std::min(limit, *allowed);
    available = std::min(available, left);
  };
  for (const Path& group : control_groups("memory")) {
    limit_to(group / "memory.max", {"anon", "shmem"});
    limit_to(group / "memory.high", {"anon", "shmem"});
    limit_to(group / "memory.limit_in_bytes", {"total_rss", "total_shmem"});
  }
  return {static_cast<std::uint64_t>(limit), static_cast<std::uint64_t>(std::max<std::int64_t>(available, 0)),
          limiting_group};
}

std::uint64_t memory_kills(const Path& group) {
  if (group.empty()) return number_after("/proc/vmstat", "oom_kill").value_or(0);
  return number_after(group / "memory.events", "oom_kill").value_or(0) +
         number_after(group / "memory.oom_control", "oom_kill").value_or(0);
}

void return_freed_memory() { malloc_trim(0); }

std::int64_t own_process_id() { return getpid(); }

std::uint64_t memory_of_descendants(std::int64_t process) {
  std::uint64_t bytes = 0;
  for (const Path& thread : entries_of(formatted("/proc/{}/task", process))) {
    for (const std::string& child : words_in(thread / "children", " \n")) {
      bytes += number_after(formatted("/proc/{}/status", child), "RssAnon:").value_or(0) * 1024;
      bytes += memory_of_descendants(parse_integer(child).value_or(0));
    }
  }
  return bytes;
}

}  // namespace cukit::os
