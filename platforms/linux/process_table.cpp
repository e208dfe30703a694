#include "process_table.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit::os {
namespace {

// Within it, a process id names one process. It is empty if that cannot be told.
std::string process_id_space() {
  std::error_code problem;
  const Path name_space = fs::read_symlink("/proc/self/ns/pid", problem);
  return problem || boot_id().empty() ? "" : formatted("{} {} {} ", host_name(), boot_id(), name_space);
}

// Zero if the process is gone. Its file reads "id (name) state parent ...", where the name may hold anything.
std::int64_t parent_of(const Path& process) {
  const std::string status = try_read_file(process / "stat").value_or("");
  const Strings fields = split(status.substr(status.rfind(')') + 1), " ");
  return fields.size() > 1 ? parse_integer(fields[1]).value_or(0) : 0;
}

}  // namespace

const std::string& boot_id() {
  static const std::string kId(trim(try_read_file("/proc/sys/kernel/random/boot_id").value_or("")));
  return kId;
}

std::string process_identity() { return formatted("{}{}", process_id_space(), getpid()); }

bool has_ended(std::string_view identity) {
  const std::string space = process_id_space();
  if (space.empty() || !identity.starts_with(space)) return false;
  const std::optional<std::int64_t> id = parse_integer(identity.substr(space.size()));
  return id && kill(static_cast<pid_t>(*id), 0) != 0 && errno == ESRCH;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const Path& entry : entries_of("/proc")) {
    const std::optional<std::int64_t> id = parse_integer(entry.filename().string());
    if (id && parent_of(entry) == parent) children.push_back(static_cast<pid_t>(*id));
  }
  return children;
}

std::string name_of_process(pid_t id) {
  return std::string(trim(try_read_file(formatted("/proc/{}/comm", id)).value_or("")));
}

std::string parent_program() { return name_of_process(getppid()); }

std::map<std::string, std::string> variables_of_ancestor_with(std::string_view name) {
  for (std::int64_t id = getppid(); id > 1; id = parent_of(formatted("/proc/{}", id))) {
    const std::string text = try_read_file(formatted("/proc/{}/environ", id)).value_or("");
    if (!contains(text, name)) continue;
    std::map<std::string, std::string> variables;
    for (const std::string& entry : split(text, std::string_view("\0", 1)))
      variables.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
    if (variables.contains(std::string(name))) return variables;
  }
  return {};
}

bool is_short_of_processes() {
  constexpr rlim_t kAmple = 128;
  rlimit processes{};
  return getrlimit(RLIMIT_NPROC, &processes) == 0 && processes.rlim_cur < kAmple;
}

void kill_with_descendants(pid_t id) {
  kill(id, SIGSTOP);  // so that it starts no more while we look
  for (const pid_t child : children_of(id)) kill_with_descendants(child);
  kill(id, SIGKILL);
}

void close_descriptors(int first, int kept) {
  // Without /proc, this is the usual limit on open files.
  std::int64_t last = 1023;
  for (const Path& entry : entries_of("/proc/self/fd"))
    last = std::max(last, parse_integer(entry.filename().string()).value_or(0));
  for (int number = first; number <= last; ++number) {
    if (number != kept) close(number);
  }
}

}  // namespace cukit::os
