#include "cache/storage/local_storage.hpp"

#include "cache/output_files.hpp"
#include "cache/stats.hpp"
#include "cache/storage/manifest.hpp"
#include "cache/storage/packing.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

TEST(CacheEntryTest, NoChangedByteGoesUnnoticed) {
  const CacheEntry entry{.file_contents = {"object"}, .printed = {{"out", "err"}}};
  const std::string bytes = encode_entry(entry);
  EXPECT_EQ(decode_entry(bytes)->printed, entry.printed);
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    std::string damaged = bytes;
    damaged[index] = static_cast<char>(damaged[index] ^ 1);
    const std::optional<CacheEntry> decoded = decode_entry(damaged);
    EXPECT_TRUE(!decoded ||
                (decoded->file_contents == entry.file_contents && decoded->printed == entry.printed))
        << index;
  }
}

TEST(CacheLimit, WhatWasUsedLongestAgoGoesFirst) {
  const test::Sandbox sandbox;
  LocalStorage storage;
  for (const char* name : {"aa1", "bb2"}) {
    storage.save(name, "bytes");
    fs::last_write_time(LocalStorage::file_for(name),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  ASSERT_TRUE(LocalStorage::load("aa1"));
  set_cache_limit(storage.bytes_added() - 1);
  EXPECT_TRUE(LocalStorage::load("aa1"));
  EXPECT_FALSE(LocalStorage::load("bb2"));
}

TEST(CacheLimit, SizesAreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("2.5 GB"), 2'500'000'000U);
  EXPECT_EQ(parse_size("1kib"), 1024U);
  EXPECT_EQ(parse_size("500M"), 500'000'000U);
  for (const char* text : {"", "GB", "-1", "5 apples", "1km", "nan", "9999999999TB"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(ManifestTest, OnlyItsOwnWholeBytesGiveRecords) {
  const Digest key = digest_of("key");
  const std::string bytes = Manifest{key, {{digest_of("id"), digest_of("entry"), "dependencies"}}}.encode();
  EXPECT_EQ(Manifest::decode(key, bytes).records.at(0).dependencies, "dependencies");
  EXPECT_TRUE(Manifest::decode(digest_of("other"), bytes).records.empty());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_TRUE(Manifest::decode(key, bytes.substr(0, size)).records.empty()) << size;
}

TEST(ManifestTest, FieldsThatAServerAddsAreSkipped) {
  const Digest key = digest_of("key");
  const std::string exit_code = Packer().number(32).number(0).take();
  const std::string metadata = Packer().number(74).text("worker").take();
  const std::string bytes = Manifest{key, {{digest_of("id"), digest_of("entry"), ""}}}.encode();
  EXPECT_EQ(Manifest::decode(key, exit_code + metadata + bytes + metadata).records.size(), 1U);
}

TEST(PackingTest, AFrameThatClaimsTooMuchIsRefused) {
  const std::string plain(1000, 'a');
  EXPECT_EQ(decompressed(compressed({plain}), 1000), plain);
  EXPECT_THROW(decompressed(compressed({plain}), 999), std::runtime_error);
}

TEST(WholeOutput, AnElfFileMustHoldItsTables) {
  std::string elf(192, '\0');
  elf.replace(0, 5, "\177ELF\2");
  elf[0x28] = elf[0x3a] = 64;
  elf[0x3c] = 2;
  EXPECT_TRUE(is_whole_output("a.cubin", elf));
  for (std::size_t size = 0; size < elf.size(); size += 4)
    EXPECT_FALSE(is_whole_output("a.cubin", elf.substr(0, size))) << size;
}

}  // namespace
}  // namespace cukit
