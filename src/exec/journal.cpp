#include "exec/journal.hpp"

#include <fstream>
#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

constexpr std::uintmax_t kLongestJournal = 8'000'000;

// A line is "ID EVENT SECONDS TEXT".
struct JournalLine {
  std::string id;
  Event event = Event::Output;
  std::int64_t seconds = 0;
  std::string text;

  std::string string() const {
    return formatted("{} {} {} {}\n", id, static_cast<int>(event), seconds, text);
  }
};

std::vector<JournalLine> read_journal(const Path& file, std::uintmax_t start) {
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(start));
  std::vector<JournalLine> lines;
  JournalLine line;
  for (int event = 0;
       stream >> line.id >> event >> line.seconds && std::getline(stream.ignore(), line.text);) {
    line.event = static_cast<Event>(event);
    lines.push_back(line);
  }
  return lines;
}

// A compile that failed may have left a file of the user's in its output's place.
bool is_product(const JournalLine& line) {
  constexpr std::int64_t kClockSlack = 2;
  const std::optional<os::FileStamp> stamp = os::link_stamp_of(line.text);
  if (!stamp || stamp->type != os::FileType::Regular) return false;
  if (stamp->modified_ns / 1'000'000'000 + kClockSlack < line.seconds) return false;
  std::string start(4, '\0');
  std::ifstream(Path(line.text), std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF" || start == "!<ar" || line.text.ends_with(".obj");
}

// A later line may be that of a failed compile, so each file keeps its first.
std::vector<JournalLine> products_in(const Path& file) {
  std::vector<JournalLine> lines = read_journal(file, 0);
  std::set<std::string> seen;
  std::erase_if(lines, [&](const JournalLine& line) {
    return line.event != Event::Output || !seen.insert(line.text).second || !is_product(line);
  });
  return lines;
}

}  // namespace

void record(const Build& build, Event event, const std::string& text) {
  if (contains(text, "\n")) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  try_append_to_file(build.journal,
                     JournalLine{build.id.empty() ? "shell" : build.id, event,
                                 std::chrono::duration_cast<std::chrono::seconds>(now).count(), text}
                         .string());
}

Path journals_folder() { return cache_folder() / "builds"; }

Journal::Journal(const Path& folder) : file_(journals_folder() / hash_of(folder.string())) {}

void Journal::begin(Build& build) {
  std::error_code ignored;
  if (!is_folder(file_.parent_path())) {
    fs::create_directories(cache_folder(), ignored);
    std::ignore = os::make_private_folder(file_.parent_path());
  }
  const auto size = [&] {
    return static_cast<std::uintmax_t>(os::stamp_of(file_).value_or(os::FileStamp()).size);
  };
  if (size() > kLongestJournal) {
    std::string kept;
    for (const JournalLine& line : products_in(file_)) kept += line.string();
    try_write_file_atomically(file_, kept);
  }
  start_ = size();
  build.id = id_ = random_name();
  build.journal = file_;
}

Strings Journal::events(Event event) const {
  Strings texts;
  std::set<std::string> seen;
  for (const JournalLine& line : read_journal(file_, start_)) {
    if (line.id == id_ && line.event == event && seen.insert(line.text).second) texts.push_back(line.text);
  }
  return texts;
}

Paths Journal::products() const { return products_of_journal(file_); }

Paths products_of_journal(const Path& file) {
  Paths files;
  for (const JournalLine& line : products_in(file)) files.emplace_back(line.text);
  return files;
}

}  // namespace cukit
