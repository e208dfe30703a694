#include "cache/log.hpp"

#include <array>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "cache/storage/local_storage.hpp"
#include "cache/storage/packing.hpp"

namespace cukit {
namespace {

constexpr std::array kOutcomeNames = {"hit", "remote hit", "partial hit", "miss", "failed", "handed to nvcc"};
constexpr std::array kWorkNames = {"ran", "cached", "cached remotely", "skipped", "ran warm"};
// Starts each record, so that one which a full disk has cut hides no other.
constexpr std::string_view kRecordMark = "\ncukit log 2\n";

Path log_file() { return records_folder() / "log"; }
Path older_log_file() { return records_folder() / "log.old"; }

std::int64_t microseconds(Seconds time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}
Seconds unpack_time(Unpacker& fields) { return std::chrono::microseconds(fields.number()); }

std::string pack_record(const LogRecord& record) {
  Packer packer;
  for (const Seconds time : {record.started, record.duration, record.saved})
    packer.number(microseconds(time));
  packer.text(record.folder.string()).number(std::ssize(record.sources));
  for (const Path& source : record.sources) packer.text(source.string());
  packer.text(record.engine)
      .number(static_cast<std::int64_t>(record.outcome))
      .text(record.why)
      .text(record.not_stored);
  for (const StageRecord& stage : record.stages) {
    const StageResult& result = stage.outcome;
    packer.text(stage.name).text(stage.source.string()).number(result.exit_code);
    packer.number(static_cast<std::int64_t>(result.work)).text(result.why).number(microseconds(result.saved));
    packer.number(static_cast<std::int64_t>(result.peak_memory));
    packer.number(result.placement.is_remote ? 1 : 0).text(result.placement.why);
    packer.number(static_cast<std::int64_t>(result.placement.bytes_sent));
    packer.number(microseconds(stage.started)).number(microseconds(stage.ended));
  }
  return packer.take();
}

LogRecord unpack_record(std::string_view bytes) {
  Unpacker fields(bytes);
  LogRecord record{unpack_time(fields), unpack_time(fields), unpack_time(fields), fields.text()};
  for (const std::string& source : fields.texts()) record.sources.emplace_back(source);
  record.engine = fields.text();
  record.outcome = static_cast<CompileOutcome>(fields.number());
  record.why = fields.text();
  record.not_stored = fields.text();
  while (!fields.at_end()) {
    record.stages.push_back({std::string(fields.text()),
                             fields.text(),
                             {.exit_code = static_cast<int>(fields.number()),
                              .work = static_cast<Work>(fields.number()),
                              .why = std::string(fields.text()),
                              .saved = unpack_time(fields),
                              .peak_memory = static_cast<std::uint64_t>(fields.number()),
                              .placement = {fields.number() != 0, std::string(fields.text()),
                                            static_cast<std::uint64_t>(fields.number())}},
                             unpack_time(fields),
                             unpack_time(fields)});
  }
  return record;
}

}  // namespace

std::string_view name_of(CompileOutcome outcome) {
  return kOutcomeNames.at(static_cast<std::size_t>(outcome));
}
std::string_view name_of(Work work) { return kWorkNames.at(static_cast<std::size_t>(work)); }

void append_to_log(const LogRecord& record) {
  constexpr std::int64_t kLargestLog = 4'000'000;
  std::error_code ignored;
  if (const auto stamp = os::stamp_of(log_file()); stamp && stamp->size > kLargestLog)
    fs::rename(log_file(), older_log_file(), ignored);
  append_to_cache_file(log_file(), formatted("{}{}", kRecordMark, with_checksum(pack_record(record))));
}

void clear_log() {
  std::error_code ignored;
  for (const Path& file : {older_log_file(), log_file()}) fs::remove(file, ignored);
}

std::vector<LogRecord> read_compile_log() {
  std::vector<LogRecord> records;
  for (const Path& file : {older_log_file(), log_file()}) {
    const std::optional<std::string> text = read_file_if_present(file);
    if (!text) continue;
    for (std::size_t at = text->find(kRecordMark); at != std::string::npos;) {
      const std::size_t start = at + kRecordMark.size();
      at = text->find(kRecordMark, start);
      if (const auto body = without_checksum(std::string_view(*text).substr(start, at - start)))
        records.push_back(unpack_record(*body));
    }
  }
  return records;
}

}  // namespace cukit
