#include "child.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/system.hpp"
#include "process_table.hpp"

namespace cukit::os {
namespace {

Error start_error(const Path& program, int reason) {
  return Error(formatted("cannot run {}: {}", program, system_reason(reason)),
               "check that the program is installed, executable and on PATH");
}

// A command in the form that execve takes.
class Image {
 public:
  explicit Image(const Command& command) : arguments_{command.program.string()} {
    append(arguments_, command.arguments);
    std::map<std::string, std::string> variables = all_variables();
    for (const auto& [name, value] : command.environment) {
      variables.erase(name);
      if (value) variables.emplace(name, *value);
    }
    for (const auto& [name, value] : variables) environment_.push_back(name + "=" + value);

    const std::string search_path = variables.contains("PATH") ? variables["PATH"] : "/bin:/usr/bin";
    const std::optional<Path> found =
        command.program.has_parent_path()
            ? command.program
            : find_program(command.program.string(), split_search_path(search_path));
    if (!found) throw start_error(command.program, ENOENT);
    file_ = fs::absolute(*found);
  }

  const char* file() const { return file_.c_str(); }
  std::vector<char*> arguments() { return pointers_to(arguments_); }
  std::vector<char*> environment() { return pointers_to(environment_); }

 private:
  static std::vector<char*> pointers_to(Strings& texts) {
    std::vector<char*> pointers;
    for (std::string& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
  }

  Path file_;
  Strings arguments_;
  Strings environment_;
};

pid_t spawn(const Command& command, Image& image, const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    if (streams[stream] >= 0) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  }
  pid_t id = 0;
  const int problem =
      posix_spawn(&id, image.file(), &actions, nullptr, image.arguments().data(), image.environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw start_error(command.program, problem);
  return id;
}

std::unique_ptr<Tracer> start_traced(const Command& command, Image& image, const std::array<int, 3>& streams,
                                     FileMonitor& monitor, Tracing method) {
  if (method == Tracing::None) return nullptr;
  if (method == Tracing::Seccomp)
    return trace_with_seccomp(monitor, [&] { return spawn(command, image, streams); });
  return trace_with_ptrace(monitor, [&, arguments = image.arguments(), environment = image.environment()] {
    for (int stream = 0; stream < 3; ++stream) {
      if (streams[stream] >= 0) dup2(streams[stream], stream);
    }
    execve(image.file(), arguments.data(), environment.data());
    _exit(127);
  });
}

}  // namespace

Child::Child(const Command& command, const std::array<int, 3>& streams, FileMonitor* monitor,
             std::optional<Tracing> method) {
  // The shell changes folder, because posix_spawn can only from glibc 2.29 on.
  Command started = command;
  if (!command.folder.empty()) {
    started.program = "/bin/sh";
    started.arguments = {"-c", R"(cd "$0" && exec "$@")", fs::absolute(command.folder).string(),
                         Image(command).file()};
    append(started.arguments, command.arguments);
  }
  Image image(started);
  if (monitor != nullptr)
    tracer_ = start_traced(command, image, streams, *monitor, method ? *method : proven_tracing());
  if (monitor != nullptr && !tracer_) monitor->before(Access::Unknown, "");
  id_ = tracer_ ? tracer_->child() : spawn(command, image, streams);
}

Child::~Child() {
  if (id_ == 0) return;
  kill_tree();
  reap(true);
}

void Child::kill_tree() const { kill_with_descendants(id_); }

std::optional<Completed> Child::reap(bool wait) {
  std::optional<Completed> result = tracer_ ? tracer_->wait() : reap_child(id_, wait ? 0 : WNOHANG);
  if (result) id_ = 0;
  return result;
}

Completed ending_of(int status, const rusage& usage) {
  return {.ending = WIFSIGNALED(status) ? Ending::Signalled : Ending::Exited,
          .exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .peak_memory = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

std::optional<Completed> reap_child(pid_t id, int options) {
  int status = 0;
  rusage usage{};
  while (true) {
    const pid_t ended = wait4(id, &status, options, &usage);
    if (ended >= 0) return ended == 0 ? std::nullopt : std::optional(ending_of(status, usage));
    if (errno != EINTR) return Completed{.ending = Ending::Lost, .exit_code = 1};
  }
}

void replace_process(const Command& command) {
  Image image(command);
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) {
    execve(image.file(), image.arguments().data(), image.environment().data());
  }
  throw start_error(command.program, errno);
}

}  // namespace cukit::os
