#include "setup/checks/cache_trial.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/probe.hpp"
#include "os/code_page.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// Throws std::out_of_range past the end.
template <typename Number>
std::size_t coff_number(std::string_view object, std::size_t offset) {
  Number number = 0;
  if (object.substr(offset).size() < sizeof number) throw std::out_of_range("the object is cut short");
  std::memcpy(&number, object.data() + offset, sizeof number);
  return number;
}

// The sections of a COFF object, each with its relocations. cl.exe writes the time into the header, and the
// names of nvcc's temporary files into the debug sections and their checksums, so those never repeat.
Strings coff_sections(std::string_view object) {
  constexpr std::size_t kSectionSize = 40;
  constexpr std::size_t kRelocationSize = 10;
  const bool is_big = coff_number<std::uint16_t>(object, 2) == 0xFFFF;
  const std::size_t count =
      is_big ? coff_number<std::uint32_t>(object, 44) : coff_number<std::uint16_t>(object, 2);
  Strings sections;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string_view header = object.substr((is_big ? 56 : 20) + index * kSectionSize, kSectionSize);
    if (starts_with_any(header, {".debug$", ".chks64"})) continue;
    std::string& section = sections.emplace_back(header.substr(0, 20));
    if (const std::size_t start = coff_number<std::uint32_t>(header, 20); start != 0)
      section += object.substr(start, coff_number<std::uint32_t>(header, 16));
    for (std::size_t relocation = 0; relocation < coff_number<std::uint16_t>(header, 32); ++relocation) {
      const std::size_t at = coff_number<std::uint32_t>(header, 24) + relocation * kRelocationSize;
      section.append(object.substr(at, 4)).append(object.substr(at + 8, 2));
    }
  }
  return sections;
}

class CacheTrial {
 public:
  CacheTrial(const Path& folder, os::Command cukit, os::Command plain)
      : folder_(folder), cukit_(std::move(cukit)), plain_(std::move(plain)) {
    cukit_.folder = plain_.folder = folder;
    fs::create_directories(folder / "early");
    write_file(folder / "probe.cu", embedded_file("probes/cache_probe.cu"));
    define("edited.h", "EDITED_MARK", "first");
    define("late/shadowed.h", "SHADOWED_MARK", "later");
  }

  // Throws an Error that says what went wrong.
  void run() const {
    const Strings planned = results_of(cukit_);
    if (const nlohmann::json record = last_record(); record.value("outcome", "") != "miss")
      throw Error("cukit cannot follow nvcc's plan: " + record.value("reason", ""));
    if (planned != results_of(plain_)) throw Error("the planned compile gave another result than nvcc's");
    const std::string not_stored = last_record().value("not_stored", "");
    if (planned != results_of(cukit_)) throw Error("the cache gave another result than nvcc's");
    if (last_record().value("outcome", "") != "hit")
      throw Error("a repeated compile was no hit" + (not_stored.empty() ? "" : ": " + not_stored));
    define("edited.h", "EDITED_MARK", "other");
    if (!contains(compile(cukit_), "other later")) throw Error("an edited header went unnoticed");
    define("early/shadowed.h", "SHADOWED_MARK", "early");
    if (!contains(compile(cukit_), "other early")) throw Error("a shadowing header went unnoticed");
  }

 private:
  void define(const Path& header, std::string_view macro, std::string_view text) const {
    write_file_atomically(folder_ / header, formatted("#define {} \"{}\"\n", macro, text));
  }

  std::string compile(os::Command command) const {
    append(command.arguments,
           {"-c", "probe.cu", "-o", "probe.obj", "-Iearly", "-Ilate", "-MD", "-MF", "probe.d"});
    for (const char* const output : {"probe.obj", "probe.d"}) fs::remove(folder_ / output);
    const os::Completed run = os::capture(command, {.timeout = std::chrono::minutes(10)});
    if (!run.succeeded())
      throw Error("the probe does not compile: " + first_error_in(os::decoded(run.out + run.err)));
    return read_file(folder_ / "probe.obj");
  }

  // Elsewhere an object holds the process id of nvcc, so only its device code is compared.
  Strings results_of(os::Command command) const {
    const std::string object = compile(std::move(command));
    if (!is_file(folder_ / "probe.d")) throw Error("nvcc wrote no dependency file");
    Strings results = os::is_windows() ? coff_sections(object) : Strings();
    results.push_back(read_file(folder_ / "probe.d"));
    const std::size_t fatbin = object.find("\x50\xed\x55\xba");
    if (fatbin == std::string::npos) throw Error("the object holds no device code");
    results.push_back(object.substr(fatbin, 16 + coff_number<std::uint32_t>(object, fatbin + 8)));
    return results;
  }

  nlohmann::json last_record() const {
    const os::Completed log =
        os::capture({os::current_executable(), {"log", "--json"}, cukit_.environment, folder_});
    const nlohmann::json compiles = nlohmann::json::parse(log.out).at("compiles");
    return compiles.empty() ? nlohmann::json::object() : compiles.back();
  }

  Path folder_;
  os::Command cukit_;
  os::Command plain_;
};

}  // namespace

std::optional<std::string> try_cache(const Path& folder, os::Command cukit, os::Command plain) {
  try {
    CacheTrial(folder, std::move(cukit), std::move(plain)).run();
    return std::nullopt;
  } catch (const std::out_of_range&) {
    return "the object is not in a form that cukit knows";
  } catch (const nlohmann::json::exception&) {
    return "the log of the compiles cannot be read";
  } catch (const std::runtime_error& problem) {
    return problem.what();
  }
}

}  // namespace cukit
