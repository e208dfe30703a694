#include "base/files.hpp"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Error write_error(const Path& file, std::error_code reason) {
  return Error(formatted("cannot write {}: {}", file, reason.message()),
               reason == std::errc::no_space_on_device
                   ? "free some space on that disk"
                   : "check that the folder exists and that you may write to it");
}

std::error_code write_bytes(const Path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  stream << bytes;
  stream.close();
  return stream ? std::error_code() : std::error_code(errno != 0 ? errno : EIO, std::generic_category());
}

std::error_code replace_bytes(const Path& file, std::string_view bytes) {
  std::error_code problem;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), problem);
  const Path draft = file.parent_path() / formatted(".{}.tmp", random_name());
  if (!problem) problem = write_bytes(draft, bytes);
  if (!problem) os::rename(draft, file, problem);
  std::error_code ignored;
  if (problem) fs::remove(draft, ignored);
  return problem;
}

// Stops soon after `most` bytes, since a device may have no end.
std::optional<std::string> read_up_to(const Path& file, std::size_t most) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  // The size is only a first guess: pipes and /proc report none.
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(file, unknown);
  std::string bytes(unknown || size == 0 ? 4096 : std::min<std::uintmax_t>(size, most) + 1, '\0');
  std::size_t filled = 0;
  while (true) {
    stream.read(bytes.data() + filled, static_cast<std::streamsize>(bytes.size() - filled));
    filled += stream.gcount();
    if (!stream || filled > most) break;
    bytes.resize(bytes.size() * 2);
  }
  if (stream.bad()) return std::nullopt;
  bytes.resize(filled);
  return bytes;
}

Error read_error(const Path& file) {
  const int reason = errno;
  return Error(formatted("cannot read {}: {}", file, std::generic_category().message(reason)),
               "check the file's name and permissions");
}

}  // namespace

std::optional<std::string> try_read_file(const Path& file) { return read_up_to(file, std::string::npos); }

std::string read_file(const Path& file) {
  if (std::optional<std::string> bytes = try_read_file(file)) return *std::move(bytes);
  throw read_error(file);
}

std::optional<std::string> read_file_if_present(const Path& file) {
  return os::stamp_of(file) ? std::optional(read_file(file)) : std::nullopt;
}

Strings try_read_lines(const Path& file) {
  const std::optional<std::string> text = try_read_file(file);
  if (!text) return {};
  const std::vector<std::string_view> lines = lines_of(*text);
  return {lines.begin(), lines.end()};
}

std::string read_small_file(const Path& file, std::int64_t largest) {
  std::optional<std::string> bytes = read_up_to(file, largest);
  if (!bytes) throw read_error(file);
  if (std::ssize(*bytes) > largest) {
    throw Error(formatted("{} is larger than {}", file, readable_size(largest)),
                "check that it is the file you meant");
  }
  return *std::move(bytes);
}

void write_file(const Path& file, std::string_view bytes) {
  if (const std::error_code problem = write_bytes(file, bytes)) throw write_error(file, problem);
}

void write_file_atomically(const Path& file, std::string_view bytes) {
  if (const std::error_code problem = replace_bytes(file, bytes)) throw write_error(file, problem);
}

bool try_write_file_atomically(const Path& file, std::string_view bytes) {
  return !replace_bytes(file, bytes);
}

void try_append_to_file(const Path& file, std::string_view bytes) {
  std::ofstream stream;
  stream.rdbuf()->pubsetbuf(nullptr, 0);
  stream.open(file, std::ios::binary | std::ios::app);
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
}

bool is_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::optional<std::chrono::duration<double>> age_of(const Path& file) {
  std::error_code problem;
  const fs::file_time_type written = fs::last_write_time(file, problem);
  if (problem) return std::nullopt;
  return fs::file_time_type::clock::now() - written;
}

Path real_path(const Path& path) {
  std::error_code problem;
  const Path absolute = fs::absolute(path, problem);
  const Path resolved = fs::weakly_canonical(absolute, problem);
  return problem ? absolute : resolved;
}

Paths entries_of(const Path& folder) {
  Paths entries;
  std::error_code problem;
  for (fs::directory_iterator entry(folder, problem), end; !problem && entry != end;
       entry.increment(problem)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

Paths split_search_path(std::string_view list) {
  // Windows lets a folder stand in quotes.
  const Strings folders = split(os::is_windows() ? replace_all(list, "\"", "") : std::string(list),
                                os::platform().list_separator);
  return {folders.begin(), folders.end()};
}

std::optional<Path> find_program(std::string_view name, const Paths& folders) {
  const std::string_view suffix = os::platform().executable_suffix;
  const std::string file = formatted("{}{}", name, lower_case(name).ends_with(suffix) ? "" : suffix);
  for (const Path& folder : folders) {
    if (os::is_executable(folder / file)) return folder / file;
  }
  return std::nullopt;
}

std::optional<Path> find_on_path(std::string_view name) {
  return find_program(name, split_search_path(os::variable("PATH").value_or("")));
}

std::string random_name() {
  constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuv";
  std::random_device source;
  std::uint64_t bits = std::uniform_int_distribution<std::uint64_t>()(source);
  std::string name(12, ' ');
  for (char& letter : name) {
    letter = kLetters[bits % kLetters.size()];
    bits /= kLetters.size();
  }
  return name;
}

Path TempDir::temporary_folder() {
  std::error_code problem;
  const Path folder = fs::temp_directory_path(problem);
  if (problem) {
    throw Error("the temporary folder cannot be used: " + problem.message(),
                "set TMPDIR (TEMP on Windows) to a folder that exists");
  }
  return fs::absolute(folder);
}

TempDir::TempDir(const Path& parent) : path_(parent / ("cukit-" + random_name())) {
  std::error_code problem;
  fs::create_directories(parent, problem);
  if (!problem) problem = os::make_private_folder(path_);
  if (problem) throw write_error(path_, problem);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace cukit
