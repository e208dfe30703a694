#include "run/warm/preprocessor.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "run/warm/paused_tool.hpp"

namespace cukit {
namespace {

constexpr const char* kStateFile = "state";
constexpr std::uint64_t kPreprocessorGrowth = 20;
constexpr std::size_t kMostOpenFiles = 16;

struct StampedFile {
  std::string path;
  os::FileStamp stamp;
};

// What the preprocessor had read when it paused.
struct PausedState {
  Cut cut;
  Strings heads;                         // of the open files
  std::vector<std::size_t> rooms;        // the bytes that each has for its rest
  std::vector<StampedFile> whole_files;  // all the others

  std::string encode() const {
    Packer fields;
    fields.number(static_cast<std::int64_t>(cut.offset)).texts(heads);
    for (std::size_t index = 0; index < heads.size(); ++index) {
      fields.text(cut.open_files[index].name).number(cut.open_files[index].next_line);
      fields.number(static_cast<std::int64_t>(rooms[index]));
    }
    for (const StampedFile& file : whole_files) fields.text(file.path).stamp(file.stamp);
    return fields.take();
  }

  static PausedState decode(std::string_view bytes) {
    Unpacker fields(bytes);
    PausedState state{{static_cast<std::size_t>(fields.number())}, fields.texts()};
    while (state.rooms.size() < state.heads.size()) {
      state.cut.open_files.push_back({std::string(fields.text()), fields.number()});
      state.rooms.push_back(fields.number());
    }
    while (!fields.at_end())
      state.whole_files.push_back({std::string(fields.text()), fields.stamp().value_or(os::FileStamp())});
    return state;
  }
};

void note_if_read(std::vector<StampedFile>& files, os::Access access, const std::string& path) {
  const std::optional<os::FileStamp> stamp = access == os::Access::Read ? os::stamp_of(path) : std::nullopt;
  if (stamp && stamp->type == os::FileType::Regular) files.push_back({path, *stamp});
}

// GCC finds a #pragma once file again by its size and time, and those of an open file are not the real ones.
bool has_same_size_and_time(const os::FileStamp& one, const os::FileStamp& other) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  return one.size == other.size && one.modified_ns / kSecond == other.modified_ns / kSecond;
}

// Gives nothing if the file is shorter, or may renumber its lines.
std::optional<std::string> lines_before(std::string_view text, std::int64_t line) {
  std::size_t size = 0;
  for (std::int64_t count = 1; count < line; ++count) {
    const std::size_t end = text.find('\n', size);
    if (end == std::string_view::npos) return std::nullopt;
    size = end + 1;
  }
  for (const Directive& directive : directives_in(text.substr(0, size))) {
    if (directive.name == "line" || parse_integer(directive.name)) return std::nullopt;
  }
  return std::string(text.substr(0, size));
}

// Returns the stamps of the open files, or nothing if one no longer starts as it did, or has outgrown its
// room.
std::optional<std::vector<os::FileStamp>> write_rests(const Path& folder, const PausedState& state,
                                                      const ToolRun& run) {
  std::vector<os::FileStamp> stamps;
  for (std::size_t index = 0; index < state.heads.size(); ++index) {
    const OpenFile& file = state.cut.open_files[index];
    if (run.recorder != nullptr) run.recorder->before(os::Access::Read, file.name);
    const std::optional<os::FileStamp> stamp = os::stamp_of(file.name);
    if (!stamp || stamp->type != os::FileType::Regular) return std::nullopt;
    const std::string whole = read_file(file.name);
    const std::string_view text = without_byte_order_mark(whole);
    // GCC ends a file with the line end that it last saw there, and this copy ended in a line feed.
    if (!text.starts_with(state.heads[index]) || text.ends_with('\r')) return std::nullopt;
    std::string rest = formatted("\n#line {}\n{}", file.next_line, text.substr(state.heads[index].size()));
    if (rest.size() > state.rooms[index]) return std::nullopt;
    write_file(folder / formatted("rest{}", index), rest.insert(0, state.rooms[index] - rest.size(), ' '));
    stamps.push_back(*stamp);
  }
  return stamps;
}

// Each #line added a marker after the one that returns to its file.
std::optional<std::string> joined_output(std::string head, std::string_view tail, const Cut& cut) {
  for (auto file = cut.open_files.rbegin(); file != cut.open_files.rend(); ++file) {
    const std::string marker = formatted("# {} \"{}\"", file->next_line, file->name);
    const std::string before = file == cut.open_files.rbegin() ? "" : marker + " 2\n";
    const std::size_t at = tail.find(before + marker + "\n");
    if (at == std::string_view::npos || (before.empty() && at != 0)) return std::nullopt;
    head.append(tail.substr(0, at + before.size()));
    tail.remove_prefix(at + before.size() + marker.size() + 1);
  }
  return std::move(head.append(tail));
}

// Returns the preprocessed text. It is empty if this compile needs a fresh run, and absent if the resident is
// of no more use. A tail with messages needs a fresh run, since a fork would repeat their "included from"
// lines.
std::optional<std::string> preprocess_in_fork(PausedTool& tool, const PausedState& state, const ToolRun& run,
                                              os::Completed& result) {
  const std::optional<std::vector<os::FileStamp>> open_files = write_rests(tool.folder(), state, run);
  if (!open_files) return std::nullopt;
  std::vector<StampedFile> files = state.whole_files;
  DependencyRecorder tail = run.new_recorder();
  const std::optional<os::Completed> ended =
      tool.resume(run, [&](os::Access access, const std::string& path) {
        tail.before(access, path);
        note_if_read(files, access, path);
      });
  if (!ended) return std::nullopt;
  result = *ended;
  const auto resembles_open_file = [&](const StampedFile& file) {
    return std::ranges::any_of(
        *open_files, [&](const os::FileStamp& open) { return has_same_size_and_time(open, file.stamp); });
  };
  // What cannot be cached, such as the time of a file, cannot be trusted from a fork either.
  if (!result.succeeded() || Printed{result.out, result.err} != tool.printed_by_head() ||
      std::ranges::any_of(files, resembles_open_file) || std::holds_alternative<Uncacheable>(tail.finish())) {
    return "";
  }
  const Path& output = run.stage.outputs.front();
  return joined_output(read_file(tool.folder() / "head" / output.filename()), read_file(output), state.cut);
}

bool start_and_compare(const ToolRun& run, Resident resident, const Cut& cut, const std::string& expected,
                       const Printed& printed) {
  PausedState state{cut};
  Strings sources;
  for (const OpenFile& file : cut.open_files) {
    const std::string text(without_byte_order_mark(read_file(file.name)));
    const std::optional<std::string> head = lines_before(text, file.next_line);
    if (!head) return false;
    constexpr std::size_t kLeastRoom = 64'000;
    state.heads.push_back(*head);
    state.rooms.push_back(kLeastRoom + 2 * text.size());
    const std::string pause = &file == &cut.open_files.back()
                                  ? formatted("#if __has_include(\"{}\")\n#endif\n", os::kPauseFile)
                                  : "";
    write_file(resident.folder() / formatted("source{}", sources.size()),
               *head + pause + std::string(state.rooms.back(), ' '));
    sources.push_back(file.name);
  }
  Strings unopened = sources;
  const auto listener = [&](os::Access access, const std::string& path) {
    // An open file is compared at each compile, as far as it was read.
    if (access == os::Access::Read && std::erase(unopened, path) > 0) return os::Access::Stat;
    note_if_read(state.whole_files, access, path);
    return access;
  };
  std::optional<PausedTool> tool =
      PausedTool::start(std::move(resident), run, {.sources = sources}, listener);
  os::Completed result;
  if (!tool || !unopened.empty() || preprocess_in_fork(*tool, state, run, result) != expected ||
      Printed{result.out, result.err} != printed) {
    return false;
  }
  write_file(tool->folder() / kStateFile, state.encode());
  tool->keep(run);
  return true;
}

}  // namespace

std::optional<ResumedPreprocessor> resume_preprocessor(const ToolRun& run) {
  std::optional<PausedTool> tool = PausedTool::find(run);
  if (!tool) return std::nullopt;
  const PausedState state = PausedState::decode(read_file(tool->folder() / kStateFile));
  for (const StampedFile& file : state.whole_files) {
    // The resident also holds each file's time, by which it knows the file under another name.
    if (run.recorder != nullptr) run.recorder->before(os::Access::Read, file.path);
    if (os::stamp_of(file.path) != file.stamp) return std::nullopt;
  }
  os::Completed result;
  const std::optional<std::string> text = preprocess_in_fork(*tool, state, run, result);
  if (!text) return std::nullopt;
  tool->keep(run);
  if (text->empty()) return std::nullopt;
  write_file(run.stage.outputs.front(), *text);
  return ResumedPreprocessor{std::move(result), state.cut};
}

void start_preprocessor(const ToolRun& run, const Cut& cut, const std::string& expected,
                        const Printed& printed) {
  // An edit during this compile also makes the comparison fail, so a failure is soon forgotten.
  const std::string failure = run.key() + hash_of(std::string_view(expected).substr(0, cut.offset));
  const auto is_plain = [](const OpenFile& file) { return !contains(file.name, "\\"); };
  if (cut.open_files.size() > kMostOpenFiles || !std::ranges::all_of(cut.open_files, is_plain) ||
      read_note(failure, kLongestIdleTime / 5)) {
    return;
  }
  const TempDir folder(run.scratch);
  ToolRun trial = run.moved_to(folder.path());
  trial.recorder = nullptr;
  std::optional<Resident> resident = trial.create_resident(cut.offset * kPreprocessorGrowth);
  if (resident && !start_and_compare(trial, *std::move(resident), cut, expected, printed))
    write_note(failure, "");
}

}  // namespace cukit
