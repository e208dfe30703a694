#include "doctor/binaries.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/archive/reader.hpp"

namespace cukit {
namespace {

constexpr std::size_t kBinaryMarkSize = 8;

bool is_binary(const Path& name, std::string_view start) {
  return starts_with_any(start, {std::string(kElfMagic), "!<arch>", "\x50\xED\x55\xBA"}) ||
         has(Strings{".ptx", ".obj", ".dll", ".pyd", ".exe"}, lower_case(name.extension().string()));
}

std::ifstream open_to_inspect(const Path& path) {
  std::ifstream file;
  if (is_file(path)) file.open(path, std::ios::binary);
  if (file.is_open()) return file;
  throw Error(formatted("cannot read {}", path),
              "name an executable, library, object, fat binary, cubin, PTX file, wheel or folder");
}

Binary binary_at(const Path& path, std::string name) {
  std::ifstream file = open_to_inspect(path);
  if (is_cut_off_elf(file))
    throw Error(formatted("{} is cut off", name), "the file is damaged; build or download it again");
  return {std::move(name), read_device_code(file), read_dynamic_links(file)};
}

// The entries are read in order, so a file that was cut off between two would seem whole.
bool has_zip_ending(const Path& wheel) {
  constexpr std::streamoff kLongestEnding = 66'000;
  std::ifstream file = open_to_inspect(wheel);
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  std::string ending(static_cast<std::size_t>(std::clamp<std::streamoff>(size, 0, kLongestEnding)), '\0');
  file.seekg(size - std::ssize(ending)).read(ending.data(), std::ssize(ending));
  return contains(ending, "PK\5\6");
}

std::vector<Binary> binaries_in_wheel(const Path& wheel, const std::string& prefix) try {
  if (!has_zip_ending(wheel)) throw BadArchive(wheel.string(), "it is cut off, or is no zip file");
  const TempDir folder;
  const Path copy = folder.path() / "entry";
  ArchiveReader reader(file_bytes(wheel), ArchiveReader::Format::ZipWithoutHash, wheel.string());
  std::vector<Binary> binaries;
  while (const std::optional<ArchiveEntry> entry = reader.next_entry()) {
    if (entry->kind != ArchiveEntry::Kind::File) continue;
    FileWriter writer(copy);
    std::string start;
    for (std::string_view block = reader.next_block(); !block.empty(); block = reader.next_block()) {
      const bool is_known = start.size() >= kBinaryMarkSize;
      if (!is_known) start += block.substr(0, kBinaryMarkSize);
      if (!is_known || is_binary(entry->path, start)) writer.write(block);
    }
    writer.close();
    if (is_binary(entry->path, start)) binaries.push_back(binary_at(copy, prefix + entry->path));
  }
  return binaries;
} catch (const BadArchive& damage) {
  throw Error(damage.what(), "the wheel is damaged; build or download it again");
}

std::vector<Binary> binaries_in_folder(const Path& folder, const std::string& prefix) {
  std::error_code problem;
  const fs::directory_iterator trial(folder, problem);
  if (problem) throw Error(formatted("cannot read {}: {}", folder, problem.message()));
  std::vector<Binary> binaries;
  for (const Path& entry : entries_of(folder)) {
    const std::string name = prefix + entry.filename().string();
    if (fs::is_symlink(entry)) continue;
    if (is_folder(entry)) append(binaries, binaries_in_folder(entry, name + "/"));
    if (!is_file(entry)) continue;
    std::string start(kBinaryMarkSize, '\0');
    open_to_inspect(entry).read(start.data(), std::ssize(start));
    if (entry.extension() == ".whl") append(binaries, binaries_in_wheel(entry, name + "/"));
    if (is_binary(entry, start)) binaries.push_back(binary_at(entry, name));
  }
  return binaries;
}

}  // namespace

std::vector<Binary> read_binaries(const Path& path) {
  if (is_folder(path) || path.extension() == ".whl") {
    std::vector<Binary> binaries = (is_folder(path) ? binaries_in_folder : binaries_in_wheel)(path, "");
    if (binaries.empty()) throw Error(formatted("{} holds no device code, and no program or library", path));
    return binaries;
  }
  Binary binary = binary_at(path, path.filename().string());
  if (binary.modules.empty()) {
    throw Error(
        formatted("{} holds no device code", path),
        "name a file that nvcc built, or a folder; a program's kernels may lie in a library that it loads, "
        "and --only-arch keeps none that your GPUs cannot run");
  }
  return {std::move(binary)};
}

}  // namespace cukit
