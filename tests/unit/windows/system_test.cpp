#include "os/system.hpp"

#include <windows.h>

#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/authorities.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/jobserver.hpp"
#include "os/library.hpp"
#include "os/registry.hpp"
#include "support/sandbox.hpp"

namespace cukit::test {
namespace {

using ::testing::Contains;

TEST(WindowsSystem, ManifestMakesNarrowTextUtf8) { EXPECT_EQ(GetACP(), UINT{CP_UTF8}); }

TEST(WindowsSystem, PathReadsNarrowTextAsUtf8) { EXPECT_EQ(Path("核\U0001F680").native(), L"核\U0001F680"); }

TEST(WindowsSystem, ShareIsARoot) {
  const Path file = R"(\\server\share\a\..\b)";
  EXPECT_TRUE(file.is_absolute());
  EXPECT_EQ(fs::absolute(Path("C:\\c") / file).lexically_normal().string(), R"(\\server\share\b)");
  EXPECT_EQ(real_path("//server/share/b").string(), R"(\\server\share\b)");
}

TEST(WindowsSystem, FileThatAScannerHoldsIsReplacedOnceItLetsGo) {
  const Sandbox sandbox;
  const Path file = sandbox.write("held", "old");
  HANDLE held = CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  const std::jthread scanner([held] {
    Sleep(300);
    CloseHandle(held);
  });
  write_file_atomically(file, "new");
  EXPECT_EQ(read_file(file), "new");
}

TEST(WindowsSystem, TrustedRootsAreGivenAsPem) {
  EXPECT_THAT(os::stored_authorities(), ::testing::StartsWith("-----BEGIN CERTIFICATE-----"));
}

TEST(WindowsSystem, VariablesAreListedInUpperCase) {
  Sandbox sandbox;
  sandbox.set_variable("Cukit_Mixed", "值");
  EXPECT_EQ(os::all_variables().at("CUKIT_MIXED"), "值");
}

TEST(WindowsSystem, StateLivesUnderLocalAppData) {
  Sandbox sandbox;
  sandbox.set_variable("LOCALAPPDATA", R"(C:\Users\李\AppData\Local)");
  EXPECT_EQ(os::user_folder(os::UserFolder::Cache), R"(C:\Users\李\AppData\Local\cukit\cache)");
}

TEST(WindowsSystem, RegistryIsRead) {
  EXPECT_THAT(os::registry_subkeys(R"(SOFTWARE\Microsoft)"), Contains("Windows"));
  EXPECT_TRUE(
      is_folder(*os::registry_text(R"(SOFTWARE\Microsoft\Windows\CurrentVersion)", "ProgramFilesDir")));
  EXPECT_EQ(os::registry_text(R"(SOFTWARE\No Such Maker)", "InstallDir"), std::nullopt);
}

TEST(WindowsSystem, LibraryOfTheSystemIsLoadedByName) {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::load("kernel32.dll");
  EXPECT_EQ(library->function<DWORD()>("GetCurrentProcessId")(), GetCurrentProcessId());
  EXPECT_EQ(lower_case(library->file().filename().string()), "kernel32.dll");
  EXPECT_FALSE(os::SharedLibrary::load("no-such-driver.dll"));
}

TEST(WindowsSystem, JobserverTokensComeFromTheNamedSemaphore) {
  const std::string name = "cukit_test_" + random_name();
  HANDLE semaphore = CreateSemaphoreA(nullptr, 1, 1, name.c_str());
  const std::unique_ptr<os::Jobserver> server = os::Jobserver::connect(name);
  const std::optional<char> token = server->try_take();
  EXPECT_FALSE(server->try_take());
  server->give_back(token.value());
  EXPECT_TRUE(server->try_take());
  EXPECT_EQ(os::Jobserver::connect(name + "-absent"), nullptr);
  CloseHandle(semaphore);
}

TEST(WindowsFiles, ReplacedFileOfTheSameSizeHasAnotherStamp) {
  const Sandbox sandbox;
  const std::optional<os::FileStamp> before = os::stamp_of(sandbox.write("核.cu", "one"));
  EXPECT_EQ(before->size, 3);
  EXPECT_NE(before, os::stamp_of(sandbox.write("核.cu", "two")));
  EXPECT_EQ(os::stamp_of(sandbox.root())->type, os::FileType::Folder);
}

TEST(WindowsFiles, PathOfMoreThan260LettersHasAStampAndALock) {
  const Sandbox sandbox;
  const Path file = sandbox.root() / std::string(120, 'a') / std::string(120, 'b') / std::string(60, 'c');
  ASSERT_FALSE(os::make_private_folder(file.parent_path().parent_path()));
  ASSERT_FALSE(os::make_private_folder(file.parent_path()));
  const os::FileLock lock = os::FileLock::try_acquire(file).value();
  EXPECT_FALSE(os::FileLock::try_acquire(file));
  EXPECT_TRUE(os::stamp_of(file));
}

}  // namespace
}  // namespace cukit::test
