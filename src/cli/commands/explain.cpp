#include <array>
#include <cstdio>
#include <cstring>
#include <locale>
#include <memory>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/finding_output.hpp"
#include "cli/json_output.hpp"
#include "doctor/explain.hpp"
#include "os/interrupt.hpp"

namespace cukit::cli {
namespace {

constexpr std::int64_t kLargestLog = 100'000'000;

Error log_too_large(std::string_view name) {
  return Error(formatted("{} is larger than {}", name, readable_size(kLargestLog)),
               "pass its end, as in `tail -n 100000 LOG | cukit explain`");
}

// A stream, since a log may be a pipe with no end.
std::string read_log(std::FILE* stream, std::string_view name) {
  std::string log;
  std::array<char, 65'536> piece{};
  while (std::feof(stream) == 0 && std::ferror(stream) == 0) {
    log.append(piece.data(), std::fread(piece.data(), 1, piece.size(), stream));
    os::throw_if_interrupted();
    if (std::ssize(log) > kLargestLog) throw log_too_large(name);
  }
  return log;
}

std::string log_to_explain(const Arguments& arguments) {
  if (arguments.operands.empty() && os::is_terminal(os::Stream::In)) {
    throw Error("there is no log to explain", "name a file, or pipe one in: `make 2>&1 | cukit explain`",
                ExitCode::Usage);
  }
  if (arguments.operands.empty() || arguments.operands.front() == "-") return read_log(stdin, "the input");
  const std::string& name = arguments.operands.front();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(name.c_str(), "rb"), std::fclose);
  if (!file || is_folder(name)) return read_file(name);  // for its error, which names the reason
  return read_log(file.get(), name);
}

// PowerShell's `>` writes UTF-16, which starts with this mark.
std::string as_utf8(std::string log) {
  if (!log.starts_with("\xFF\xFE")) return log;
  const auto& converter =
      std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::string text;
  std::vector<char16_t> units(1 << 14);
  std::vector<char8_t> bytes(3 * units.size());
  for (std::size_t at = 2; at + 1 < log.size();) {
    const std::size_t count = std::min(units.size(), (log.size() - at) / 2);
    std::memcpy(units.data(), &log[at], 2 * count);
    std::mbstate_t state{};
    const char16_t* read = nullptr;
    char8_t* written = nullptr;
    converter.out(state, units.data(), units.data() + count, read, bytes.data(), bytes.data() + bytes.size(),
                  written);
    text.append(bytes.data(), written);
    at += 2 * std::max<std::size_t>(read - units.data(), 1);
  }
  return text;
}

int run_explain(const Arguments& arguments) {
  const std::vector<ExplainedFinding> findings =
      explain(as_utf8(log_to_explain(arguments)), {.here = arguments.has("--here")});
  if (arguments.has("--json")) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
      list.push_back({{"id", finding.id},
                      {"cause", finding.cause},
                      {"fix", finding.fix},
                      {"evidence", printable_evidence(finding)}});
    }
    print_json({{"findings", list}});
    return 0;
  }
  print_line(
      findings.empty()
          ? "This log shows no set-up fault that cukit knows. `cukit doctor` checks the machine itself."
          : findings_text(findings, os::Stream::Out));
  return 0;
}

Command describe_explain() {
  return {.name = "explain",
          .topic = Topic::Diagnose,
          .summary = "Name the set-up fault behind a build log, and its fix",
          .example = "cukit explain build.log",
          .operands = {"LOG", Count::AtMostOne,
                       "output of nvcc, CMake, pip, MSBuild or a program; stdin without it"},
          .options = {{.name = "--here",
                       .help = "the log is from this machine, even if no path in it shows that"},
                      json_option()},
          .run = run_explain};
}

const Registration kExplainCommand(describe_explain);

}  // namespace
}  // namespace cukit::cli
