#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "os/process.hpp"

namespace cukit::test {

// A temporary folder with a CUKIT_HOME of its own. Variables set through it are restored at the end.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  const Path& root() const { return folder_.path(); }
  // Both make missing folders, and return the file's full path.
  Path write(const Path& relative, std::string_view text) const;
  Path write_executable(const Path& relative, std::string_view text) const;
  void set_variable(const std::string& name, const std::optional<std::string>& value);

 private:
  TempDir folder_;
  os::EnvironmentChanges saved_;
};

// A file under tests/data.
Path data_file(const Path& relative);

// The Error that the action throws; the test fails if there is none.
Error error_from(const std::function<void()>& action);

}  // namespace cukit::test
