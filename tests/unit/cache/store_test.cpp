#include "cache/store.hpp"

#include "cache/ledger.hpp"
#include "cache/start_time.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

TEST(CacheEntryTest, NoChangedByteGoesUnnoticed) {
  const CacheEntry entry{.file_names = {"a.o"}, .file_contents = {"object"}, .printed = {{"out", "err"}}};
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
  CacheStore store;
  for (const char* key : {"aa1", "bb2"}) {
    store.save(key, {});
    fs::last_write_time(CacheStore::file_for(key, ""),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  ASSERT_TRUE(store.load("aa1"));
  set_cache_limit(store.bytes_added() - 1);
  EXPECT_TRUE(store.load("aa1"));
  EXPECT_FALSE(store.load("bb2"));
}

TEST(CacheLimit, SizesAreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("2.5 GB"), 2'500'000'000U);
  EXPECT_EQ(parse_size("1kib"), 1024U);
  EXPECT_EQ(parse_size("500M"), 500'000'000U);
  for (const char* text : {"", "GB", "-1", "5 apples", "1km", "nan", "9999999999TB"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(StartTimeTest, AFileChangedWithinATickOfTheStartIsDistrusted) {
  const StartTime start(100'500'000'000);
  EXPECT_TRUE(start.may_precede_change({.changed_ns = 100'495'000'000}));
  EXPECT_FALSE(start.may_precede_change({.changed_ns = 100'400'000'000}));
}

TEST(StartTimeTest, ASourceSavedJustNowIsTrustedOnceItHasSettled) {
  const test::Sandbox sandbox;
  const Path source = sandbox.write("a.cu", "");
  let_settle({source});
  EXPECT_FALSE(StartTime::now().may_precede_change(os::stamp_of(source).value()));
}

TEST(StartTimeTest, WholeSecondStampsGetAWiderMargin) {
  EXPECT_TRUE(StartTime(100'500'000'000).may_precede_change({.changed_ns = 99'000'000'000}));
}

}  // namespace
}  // namespace cukit
