#include "base/memo.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Another build of cukit, or other facts, may give another answer.
const std::string& program_key() {
  static const std::string kKey = [] {
    const os::FileStamp program = os::stamp_of(os::current_executable()).value_or(os::FileStamp());
    return KeyBuilder().add_number(program.size).add_number(program.modified_ns).add(overlays_key()).key();
  }();
  return kKey;
}

}  // namespace

Memo::Memo(std::string_view kind, KeyBuilder key)
    : file_(cache_folder() / "memos" / formatted("{}-{}", kind, key.add(program_key()).key())) {}

// Each field ends in a zero byte.
std::optional<Strings> Memo::recall(std::size_t least_fields) const {
  std::optional<std::string> bytes = try_read_file(file_);
  if (!bytes) bytes = try_read_file(own_cache_folder() / "memos" / file_.filename());
  std::optional<std::string_view> body = bytes ? without_checksum(*bytes) : std::nullopt;
  if (!body) return std::nullopt;
  Strings fields;
  for (; !body->empty(); body->remove_prefix(fields.back().size() + 1))
    fields.emplace_back(body->substr(0, body->find('\0')));
  return fields.size() >= least_fields ? std::optional(std::move(fields)) : std::nullopt;
}

void Memo::remember(const Strings& fields) const {
  std::string body;
  for (std::string field : fields) {
    std::erase(field, '\0');
    body += field + '\0';
  }
  try_write_file_atomically(file_, with_checksum(body));
}

std::optional<bool> Memo::recall_or_try(const std::function<std::optional<bool>()>& trial) const {
  if (const std::optional<Strings> known = recall(1)) return known->front() == "yes";
  const std::optional<bool> answer = trial();
  if (answer) remember({*answer ? "yes" : "no"});
  return answer;
}

}  // namespace cukit
