#include "compile/nvcc/launch_stubs.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// From each `mark` up to the first of `ends`.
std::vector<std::string_view> pieces_from(std::string_view text, std::string_view mark,
                                          std::string_view ends) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(mark); at != std::string_view::npos; at = text.find(mark, at + 1))
    pieces.push_back(text.substr(at, text.find_first_of(ends, at) - at));
  return pieces;
}

// The preprocessor has expanded __global__ in one of two ways, for GCC and for cl.exe.
Strings kernel_declarations(const Path& preprocessed) {
  const std::string text = read_file(preprocessed);
  Strings declarations;
  for (const char* const mark : {"((global))", "(__global__)"}) {
    for (const std::string_view piece : pieces_from(text, mark, "{;")) declarations.emplace_back(piece);
  }
  return declarations;
}

// A typedef may give a kernel other parameters on this architecture, and so leave the host's without a stub.
// A plain kernel would then fail to link. An instance of a template has a body in the host code, and an
// explicit specialisation fails the host compile, which goes to nvcc.
bool launches_only_templates(std::string_view stubs) {
  const std::size_t kernels = pieces_from(stubs, "__cudaRegisterEntry(", "(").size();
  return kernels > 0 && kernels == pieces_from(stubs, "template<> __specialization_static ", " ").size();
}

}  // namespace

Path stubs_of(const ListedCommand& cicc) { return cicc.value_of("--stub_file_name").value_or(""); }

std::optional<Stage> stub_borrowing_stage(Stage cicc, const ListedCommand& command, const Listing& listing) {
  if (!command.serves_only_stubs || has(command.words, "--device-c")) return std::nullopt;
  const auto is_lender = [&](const ListedCommand& other) {
    return other.role == Role::DeviceCompile && other.source == command.source && &other != &command;
  };
  if (std::ranges::count_if(listing.commands, is_lender) != 1) return std::nullopt;
  const ListedCommand& lender = *std::ranges::find_if(listing.commands, is_lender);
  if (&lender > &command) return std::nullopt;
  const action::BorrowStubs action{lender.inputs.front(), stubs_of(lender), stubs_of(command)};
  cicc.action = action;
  cicc.order_only_inputs = {action.lenders_source, action.lenders_stubs};
  return cicc;
}

StageResult perform(const action::BorrowStubs& action, const StageJob& job) {
  const std::string stubs = read_file(action.lenders_stubs);
  const Strings kernels = kernel_declarations(job.stage.inputs.front());
  if (!launches_only_templates(stubs) || kernels.empty() ||
      kernels != kernel_declarations(action.lenders_source)) {
    StageResult result = job.run(job.stage);
    if (!is_reused(result)) result.why = "the host code needs the last architecture's launch stubs";
    return result;
  }
  write_file(action.stubs,
             replace_all(stubs, action.lenders_stubs.filename().string(), action.stubs.filename().string()));
  return {.work = Work::Skipped, .why = "the architecture that is built has the same kernels"};
}

}  // namespace cukit
