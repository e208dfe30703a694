#include <array>
#include <cstdio>
#include <memory>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "compat/diagnose.hpp"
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

// Other bytes may be the remains of another encoding, or a terminal's control codes.
std::string printable_evidence(std::string line) {
  std::erase_if(line, [](char letter) { return letter < ' ' || letter > '~'; });
  constexpr std::size_t kLongest = 200;
  return line.size() > kLongest ? line.substr(0, kLongest) + "..." : line;
}

int run_explain(const Arguments& arguments) {
  const std::vector<Finding> findings = diagnose(log_to_explain(arguments));
  if (arguments.has("--json")) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
      list.push_back({{"id", finding.id},
                      {"cause", finding.cause},
                      {"fix", finding.fix},
                      {"evidence", printable_evidence(finding.evidence)}});
    }
    print_json({{"findings", list}});
    return 0;
  }
  Strings blocks;
  for (const Finding& finding : findings) {
    blocks.push_back(formatted("{}\n  seen: {}\n  fix: {}", styled(finding.cause, Style::Bold),
                               styled(printable_evidence(finding.evidence), Style::Dim), finding.fix));
  }
  print_line(
      blocks.empty()
          ? "This log shows no set-up fault that cukit knows. `cukit doctor` checks the machine itself."
          : join(blocks, "\n\n"));
  return 0;
}

Command describe_explain() {
  return {.name = "explain",
          .topic = Topic::Diagnose,
          .summary = "Name the set-up fault behind a build log, and its fix",
          .example = "cukit explain build.log",
          .operands = {"LOG", Count::AtMostOne,
                       "output of nvcc, CMake, pip, MSBuild or a program; stdin without it"},
          .options = {json_option()},
          .run = run_explain};
}

const Registration kExplainCommand(describe_explain);

}  // namespace
}  // namespace cukit::cli
