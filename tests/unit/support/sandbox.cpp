#include "support/sandbox.hpp"

#include "os/system.hpp"

namespace cukit::test {

Sandbox::Sandbox() { set_variable("CUKIT_HOME", (root() / "cukit-home").string()); }

Sandbox::~Sandbox() {
  for (const auto& [name, value] : saved_) os::set_variable(name, value);
}

Path Sandbox::write(const Path& relative, std::string_view text) const {
  write_file_atomically(root() / relative, text);
  return root() / relative;
}

Path Sandbox::write_executable(const Path& relative, std::string_view text) const {
  Path file = write(relative, text);
  fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
  return file;
}

void Sandbox::set_variable(const std::string& name, const std::optional<std::string>& value) {
  saved_.try_emplace(name, os::variable(name));
  os::set_variable(name, value);
}

Path data_file(const Path& relative) { return Path(CUKIT_TEST_DATA) / relative; }

Error error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no Error was thrown";
  return Error("");
}

}  // namespace cukit::test
