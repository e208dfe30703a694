#include "base/text.hpp"
#include "install/driver_advice.hpp"
#include "net/address.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

using testing::HasSubstr;

TEST(Address, AFolderWithAwkwardLettersComesBackUnchanged) {
  const test::Sandbox sandbox;
  const Path folder = sandbox.root() / "50% of #1";
  EXPECT_EQ(local_file_of(normal_address(folder.string())), folder);
}

TEST(Address, SecretsAreNotShown) {
  EXPECT_EQ(shown_address("https://me:p@ss@example.org/t/abc/conda-forge?key=1"),
            "https://***@example.org/t/***/conda-forge");
}

TEST(Address, APageOnAServerCannotLinkToALocalFile) {
  EXPECT_EQ(resolve_address("https://example.org/simple/a/", "../../f/a.whl#sha256=0"),
            "https://example.org/f/a.whl");
  EXPECT_THROW(resolve_address("https://example.org/simple/a/", "file:///a.whl"), Error);
}

TEST(Address, APasswordWithUnescapedPunctuationIsNotShown) {
  EXPECT_EQ(shown_address("https://me:a/b#c@example.org/simple"), "https://***@example.org/simple");
  EXPECT_EQ(shown_address("https://me:a?b@example.org/simple"), "https://***");
  EXPECT_EQ(shown_address("https://example.org/simple?user=a@b&key=1"), "https://***");
}

TEST(Address, ComesApart) {
  const AddressParts parts = AddressParts::of("HTTPS://me@corp:p@ss@[::1]:8443/a@b?c");
  EXPECT_EQ(parts.login, "me%40corp:p%40ss");
  EXPECT_EQ(parts.origin(), "https://[::1]:8443");
  EXPECT_EQ(parts.path, "/a@b?c");
  EXPECT_EQ(AddressParts::of("http://[::1]/").port, "");
  EXPECT_EQ(AddressParts::of("Proxy:3128").string(), "proxy:3128");
}

TEST(DriverAdvice, ADerivativeGetsTheCommandOfItsNearestParent) {
  EXPECT_THAT(driver_install_advice("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n"),
              HasSubstr("ubuntu-drivers"));
  EXPECT_THAT(driver_install_advice("ID_LIKE=\"rhel centos fedora\"\nID=\"rocky\"\n"),
              HasSubstr("dnf install nvidia-open"));
  EXPECT_THAT(driver_install_advice("ID=rhel\nVERSION_ID=\"9.4\"\n"), HasSubstr("nvidia-driver:open-dkms"));
  EXPECT_THAT(driver_install_advice("ID=rhel\nVERSION_ID=\"9.4\"\n", true),
              HasSubstr("nvidia-driver:580-dkms"));
  for (const char* const id : {"rhel", "suse", "arch", "fedora", "nixos"})
    EXPECT_THAT(driver_install_advice(formatted("ID={}\n", id), true), HasSubstr("580")) << id;
  EXPECT_THAT(driver_install_advice("ID=nixos\n"), HasSubstr("your distribution's"));
}

}  // namespace
}  // namespace cukit
