#include "setup/checks/self_test.hpp"

#include <array>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/probe.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "detect/windows/processor.hpp"
#include "doctor/anonymous.hpp"
#include "os/code_page.hpp"
#include "os/registry.hpp"
#include "os/system.hpp"
#include "profile/batch.hpp"
#include "profile/build_files.hpp"
#include "profile/profile_folder.hpp"
#include "setup/active.hpp"
#include "setup/build_aids.hpp"
#include "setup/checks/cache_trial.hpp"
#include "setup/checks/fast_path.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

constexpr std::string_view kTestLibrary = R"(__global__ void twice(int* value) { *value *= 2; }
void launch_twice(int* value) { twice<<<1, 1>>>(value); }
)";

constexpr std::string_view kTestCaller = R"(void launch_twice(int* value);
int main(int count, char**) {
  if (count > 1) launch_twice(&count);
  return 0;
}
)";

constexpr std::string_view kTestProject = R"(cmake_minimum_required(VERSION 3.18)
project(self_test LANGUAGES CXX CUDA)
add_executable(caller caller.cu library.cu)
)";

std::string system_title() {
  if (!os::is_windows()) return formatted("Linux {}", os::platform().processor);
  const auto text = [](std::string_view key, std::string_view name) {
    return os::registry_text(key, name).value_or("unknown");
  };
  // The registry calls Windows 11 Windows 10, so only the build tells them apart.
  constexpr std::string_view kVersion = R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
  constexpr std::string_view kPages = R"(SYSTEM\CurrentControlSet\Control\Nls\CodePage)";
  return formatted("Windows {}, build {}, code pages {} (ANSI) and {} (OEM)",
                   is_windows_on_arm() ? "Arm64" : os::platform().processor,
                   text(kVersion, "CurrentBuildNumber"), text(kPages, "ACP"), text(kPages, "OEMCP"));
}

// A test that cannot run here.
class CannotTest : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class SelfTest {
 public:
  SelfTest(const std::function<void(const SelfTestResult&)>& finished, const Notify& notify)
      : finished_(finished), notify_(notify) {
    fs::create_directories(work_);
    write_file(work_ / "library.cu", kTestLibrary);
    write_file(work_ / "caller.cu", kTestCaller);
    write_file(work_ / "CMakeLists.txt", kTestProject);
    write_file(work_ / "launch.cu", embedded_file("probes/launch.cu"));
    environment_ = {{"CUKIT_CACHE_DIR", (folder_.path() / "cache").string()},
                    {"CUKIT_CACHE", "on"},
                    {"CUKIT_REMOTE_CACHE", (folder_.path() / "remote").string()},
                    {"CUKIT_REMOTE_CACHE_READONLY", "1"},
                    {"CUKIT_BASE_DIR", "off"},
                    {"CUKIT_SPLIT", "off"},
                    {"CUKIT_ONLY_ARCH", "off"},
                    {"CUKIT_WARM", "off"},
                    {"CUKIT_PLAIN", "0"}};
    fs::create_directories(folder_.path() / "remote");
  }

  std::vector<SelfTestResult> run() {
    test("detect", [&] {
      cukit({"detect"});
      return "its list is in the report";
    });
    test("profile", [&] { return choose_pair_to_test(); });
    if (toolchain_) test_toolchain();
    return std::move(results_);
  }

 private:
  void test_toolchain() {
    if (os::is_windows()) {
      test("vcvars", [&] { return check_vcvars(); });
      test("nvccbat", [&] { return check_batch_file(); });
      test("fast path", [&] { return check_proof(); });
    }
    test("ptx", [&] { return check_output("ptx", ".entry"); });
    test("cubin", [&] { return check_output("cubin", "\177ELF"); });
    test("fatbin", [&] { return check_output("fatbin", "\x50\xed\x55\xba"); });
    test("object", [&] { return check_output("obj", "launch_twice"); });
    test("program", [&] {
      cukit({"build", "launch.cu"});
      return made(program("launch"));
    });
    test("static library", [&] { return check_static_library(); });
    test("CUDA library", [&] { return check_cuda_library(); });
    test("CMake", [&] { return check_cmake("usual", {}); });
    if (os::is_windows()) test("CMake with Ninja", [&] { return check_cmake("ninja", {"-G", "Ninja"}); });
    test("cache", [&] { return check_cache(); });
    test("launch", [&] { return check_launch_on_gpu(); });
  }

  // The body returns its summary, or throws.
  void test(std::string name, const std::function<std::string()>& body) {
    SelfTestResult result{.name = std::move(name)};
    try {
      result.summary = body();
    } catch (const CannotTest& reason) {
      result = {result.name, TestOutcome::Skipped, reason.what()};
    } catch (const Error& problem) {
      result = {result.name, TestOutcome::Failed, problem.what()};
      log_ += problem.hint();
    }
    result.summary = anonymous(result.summary, folder_.path());
    result.log = anonymous(std::exchange(log_, {}), folder_.path());
    finished_(results_.emplace_back(std::move(result)));
  }

  os::Completed attempt(const Path& file, const Strings& arguments) {
    os::Completed run =
        os::capture({file, arguments, environment_, work_}, {.timeout = std::chrono::minutes(15)});
    log_ += formatted("> {} {}\n{}", file.stem(), join(arguments, " "),
                      replace_all(os::decoded(run.out + run.err), "\r", ""));
    return run;
  }

  std::string require(const Path& file, const Strings& arguments) {
    const os::Completed run = attempt(file, arguments);
    if (!run.succeeded()) throw Error(first_error_in(os::decoded(run.out + run.err)));
    return run.out;
  }

  std::string cukit(const Strings& arguments) { return require(os::current_executable(), arguments); }
  static std::string program(std::string_view name) {
    return formatted("{}{}", name, os::platform().executable_suffix);
  }

  std::string made(const std::string& file, std::string_view sign = "") const {
    if (!contains(read_file(work_ / file), sign)) throw Error(formatted("{} is not what it should be", file));
    return "built " + file;
  }

  // The Clang engine does not promise nvcc's bytes, so the tests use the other.
  std::string choose_pair_to_test() {
    // The user's own choice of tools fails here if it cannot be used, and no other is tested in its place.
    if (const Profile own = earlier_profile(active_scope()); !own.cuda.empty() && !own.automatic)
      existing_toolchain(notify_);
    Profile profile = read_profile(one_off_profile({}, {notify_}));
    profile.engine = Engine::Nvcc;
    const Path file = folder_.path() / "self-test.toml";
    write_file(file, profile_text(profile));
    log_ += profile_text(profile);
    environment_["CUKIT_PROFILE"] = file.string();
    toolchain_ = resolve_profile({.name = "self-test", .file = file}, profile, notify_).toolchain;
    // A machine with no GPU fails doctor's checks, which are here only for the report.
    attempt(os::current_executable(), {"doctor"});
    return pair_title(toolchain_->toolkit, toolchain_->host);
  }

  std::string check_vcvars() {
    write_file(work_ / "host.cpp", "#include <vector>\nint main() { return 0; }\n");
    cukit({"exec", "--", toolchain_->host.path.filename().string(), "/nologo", "/EHsc", "host.cpp"});
    return made("host.exe") + " under `cukit exec`";
  }

  std::string check_batch_file() {
    write_file(work_ / "nvccbat.bat", batch_script(*toolchain_));
    require(work_ / "nvccbat.bat", {"-ptx", "library.cu", "-o", "batch.ptx"});
    return made("batch.ptx", ".entry") + " without cukit";
  }

  std::string check_proof() {
    const Check check = check_fast_path(*toolchain_);
    is_planned_ = check.health == Health::Good;
    if (!is_planned_) throw Error(check.summary);
    return check.summary;
  }

  std::string check_output(const std::string& kind, std::string_view sign) {
    cukit({"build", "library.cu", "--emit", kind, "-o", "library." + kind});
    return made("library." + kind, sign);
  }

  std::string check_static_library() {
    const std::string library = os::is_windows() ? "twice.lib" : "libtwice.a";
    cukit({"nvcc", "-lib", "library.cu", "-o", library});
    cukit({"nvcc", "caller.cu", library, "-o", program("caller")});
    return made(program("caller")) + " with " + library;
  }

  std::string check_cuda_library() {
    constexpr std::array<std::array<const char*, 3>, 4> kCalls = {
        {{"cufft", "cufft.h", "cufftGetVersion(&n)"},
         {"curand", "curand.h", "curandGetVersion(&n)"},
         {"cublas", "cublas_v2.h", "cublasGetVersion(0, &n)"},
         {"nvrtc", "nvrtc.h", "nvrtcVersion(&n, &n)"}}};
    for (const auto& [component, header, call] : kCalls) {
      if (!has(toolchain_->toolkit.components, component)) continue;
      write_file(work_ / "linked.cu",
                 formatted("#include <{}>\nint main(int n, char**) {{ return {}; }}\n", header, call));
      cukit({"build", "linked.cu"});
      return formatted("{} with {}", made(program("linked")), component);
    }
    throw CannotTest("the toolkit has none of cuFFT, cuRAND, cuBLAS and NVRTC");
  }

  std::string check_cmake(const std::string& build, const Strings& generator) {
    if (!build_tool_folder(Tool::CMake, *toolchain_)) throw CannotTest("there is no cmake on PATH");
    Strings configure = {"exec", "--", "cmake", "-S", ".", "-B", build};
    append(configure, generator);
    if (!os::is_windows() && !find_on_path("make")) append(configure, {"-G", "Ninja"});
    if ((has(configure, "Ninja") || lacks_msbuild(*toolchain_)) &&
        !build_tool_folder(Tool::Ninja, *toolchain_))
      throw CannotTest("there is no ninja on PATH");
    cukit(configure);
    cukit({"exec", "--", "cmake", "--build", build});
    const Path caller = program("caller");
    return made(
        (is_file(work_ / build / caller) ? build / caller : Path(build) / "Debug" / caller).generic_string());
  }

  std::string check_cache() {
    if (!is_planned_) throw CannotTest("the fast path is off");
    const os::Command planned{os::current_executable(), {"nvcc"}, environment_};
    os::Command plain = planned;
    plain.environment["CUKIT_PLAIN"] = "1";
    if (const std::optional<std::string> failure = try_cache(work_ / "cache", planned, plain))
      throw Error(*failure);
    return "nvcc's result, a hit, and a miss after an edited and after a shadowing header";
  }

  std::string check_launch_on_gpu() {
    if (detect_devices().gpus.empty()) throw CannotTest("there is no GPU");
    if (!toolchain_->host.cross_processor.empty()) throw CannotTest("the profile builds for another machine");
    cukit({"run", "launch.cu"});
    return "a kernel gave the right answer on each GPU";
  }

  const std::function<void(const SelfTestResult&)>& finished_;
  const Notify& notify_;
  TempDir folder_;
  Path work_ = folder_.path() / (os::is_windows() ? "work (x86)" : "work");
  os::EnvironmentChanges environment_;
  std::optional<Toolchain> toolchain_;
  bool is_planned_ = true;
  std::string log_;
  std::vector<SelfTestResult> results_;
};

}  // namespace

std::string_view name_of(TestOutcome outcome) {
  constexpr std::array kNames = {"passed", "failed", "skipped"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

std::vector<SelfTestResult> run_self_test(const std::function<void(const SelfTestResult&)>& finished,
                                          const Notify& notify) {
  return SelfTest(finished, notify).run();
}

std::string self_test_report(const std::vector<SelfTestResult>& results) {
  std::string report = formatted("cukit {} on {}\n\n", CUKIT_VERSION, system_title());
  for (const SelfTestResult& result : results)
    report += formatted("{:<8} {:<17} {}\n", name_of(result.outcome), result.name, result.summary);
  for (const SelfTestResult& result : results) {
    if (!result.log.empty()) report += formatted("\n== {}\n{}\n", result.name, trim(result.log));
  }
  return report;
}

}  // namespace cukit
