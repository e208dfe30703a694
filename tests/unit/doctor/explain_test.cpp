#include "doctor/explain.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "os/system.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

ExplainedFinding finding_under(const Version& cuda, const std::string& log, const Strings& components = {}) {
  const test::Sandbox sandbox;
  const Toolkit toolkit{.version = cuda, .root = "/no/such/toolkit", .components = components};
  const std::vector<ExplainedFinding> findings = explain(log, {.profile_toolkit = toolkit});
  EXPECT_EQ(findings.size(), 1U) << log;
  return findings.empty() ? ExplainedFinding() : findings.front();
}

// "cublas 12.8..12.9 gcc@13", or "none".
std::string cure_under(const Version& cuda, const std::string& log, const Strings& components = {}) {
  const std::optional<Cure> cure = finding_under(cuda, log, components).cure;
  if (!cure) return "none";
  return std::string(
      trim(formatted("{} {}..{} {}", join(cure->components, ","), cure->oldest_cuda.value_or(Version()),
                     cure->newest_cuda.value_or(Version()), cure->host.value_or(""))));
}

TEST(Cure, OtherLanguagesLibrariesAndStandardsNameARelease) {
  EXPECT_EQ(cure_under({13, 2}, "./a.go:15:51: not enough arguments in call to (_Cfunc_cuCtxCreate)"),
            "..12.9");
  EXPECT_EQ(cure_under({13, 2}, "a.cu:7:10: fatal error: thrust/system/cuda/detail/par.h: No such file"),
            "..12.9");
  EXPECT_EQ(cure_under({13, 2}, "nvcc fatal   : Value 'c++23' is not defined for option 'std'"), "13.3..");
  EXPECT_EQ(cure_under({13, 2}, "/t/a.cudafe1.stub.c:1:413: error: '::cuda' has not been declared"),
            "..12.9");
}

TEST(Cure, MissingFileNamesItsComponent) {
  EXPECT_EQ(cure_under({13, 0}, "k.cu:1:10: fatal error: cusolverMg.h: No such file or directory"),
            "cusolver ..");
  EXPECT_EQ(cure_under({13, 0}, "/usr/bin/ld: cannot find -lcublas_static: No such file"),
            "cublas-static ..");
  EXPECT_EQ(cure_under({12, 4}, "a.cu:2:10: fatal error: 'cufft.h' file not found"), "cufft ..");
  EXPECT_EQ(cure_under({13, 0}, "make: cuobjdump: No such file or directory"), "cuobjdump ..");
  EXPECT_EQ(cure_under({13, 0}, "OSError: libcurand.so.10: cannot open shared object file"), "curand ..");
  EXPECT_EQ(cure_under({13, 0}, "k.cu:1:10: fatal error: nvToolsExt.h: No such file or directory"),
            "nvtx ..12.8");
}

TEST(Cure, ComponentThatCameLaterAlsoNamesItsFirstRelease) {
  EXPECT_EQ(cure_under({12, 2}, "k.cu:1:10: fatal error: nvFatbin.h: No such file"), "nvfatbin 12.4..");
}

TEST(Cure, HeaderThatTheReleaseHasIsOnlyOffTheIncludePath) {
  const ExplainedFinding finding =
      finding_under({13, 0}, "k.cpp:1:10: fatal error: cuda_fp4.h: No such file");
  EXPECT_EQ(finding.id, "cuda-headers-missing");
  EXPECT_FALSE(finding.cure);
}

TEST(Cure, ComponentThatTheProfileHasIsNoCure) {
  EXPECT_EQ(cure_under({13, 0}, "/usr/bin/ld: cannot find -lcublas", {"cublas"}), "none");
}

TEST(Cure, NameThatCameOrWentNamesTheReleasesThatHaveIt) {
  EXPECT_EQ(cure_under({13, 0}, "k.cu(3): error: identifier \"cudaThreadExit\" is undefined"), "..12.9");
  EXPECT_EQ(cure_under({12, 4}, "k.cu:1:10: fatal error: cuda_fp4.h: No such file or directory"), "12.8..");
}

TEST(Cure, ChangedParametersAreFoundInTheQuotedLine) {
  const std::string log =
      "src/k.cu(5): error: too few arguments in function call\n  cuCtxCreate_v4(&c, 0, d);\n     ^\n";
  EXPECT_EQ(cure_under({13, 0}, log), "..12.9");
  const ExplainedFinding finding = finding_under({13, 0}, log);
  ASSERT_TRUE(finding.source_line);
  EXPECT_EQ(formatted("{}:{}", finding.source_line->file, finding.source_line->line), "src/k.cu:5");
  EXPECT_TRUE(finding.fix.starts_with("run `cukit setup --cuda ")) << finding.fix;
}

TEST(Cure, ScriptThatRefusesTheReleaseGetsTheMajorReleaseBefore) {
  const std::string log =
      "thread 'main' panicked at build.rs:106:14:\nUnsupported cuda toolkit version: `13.2`. Please raise an "
      "issue.";
  EXPECT_EQ(cure_under({13, 2}, log), "..12.9");
  EXPECT_EQ(finding_under({13, 2}, log).source_line.value_or(SourceLine()).file, "build.rs");
}

TEST(Cure, RefusedCompilerNamesTheNewestThatIsTaken) {
  EXPECT_EQ(
      cure_under({12, 4}, "#error -- unsupported GNU version! gcc versions later than 13 are not supported!"),
      os::is_windows() ? "none" : ".. gcc@13");
}

TEST(Cure, SuitsEveryArchitectureOfTheList) {
  const std::string refusal = "\nnvcc fatal : Unsupported gpu architecture 'compute_";
  const std::string command = "cmake '-DCMAKE_CUDA_ARCHITECTURES=50;86;120'";
  EXPECT_EQ(cure_under({13, 0}, command + refusal + "50'"), "12.8..12.9");
  EXPECT_EQ(cure_under({12, 4}, command + refusal + "120'"), "12.8..12.9");
  EXPECT_EQ(cure_under({13, 0}, refusal + "50'"), "12.9..12.9");
  EXPECT_EQ(cure_under({13, 0}, "nvcc -gencode arch=compute_35,code=sm_35 -arch=sm_120" + refusal + "35'"),
            "none");
}

// A line that the pattern matches.
std::string line_for(const Pattern& pattern) {
  std::string line;
  for (const auto& [kind, text] : pattern.steps) {
    const bool is_text = kind == Pattern::Kind::Text || kind == Pattern::Kind::TextAfterGap;
    line += is_text ? text : kind == Pattern::Kind::WordEnd ? " " : "12 ";
  }
  return line;
}

// With no order among the rows, a new pattern must not take another row's lines.
TEST(Diagnoses, EveryRowWinsALineOfItsOwn) {
  const DiagnosisTable table = load_diagnoses("diagnoses/");
  for (const Diagnosis& row : table.rows) {
    const Conditions& conditions = row.otherwise.conditions;
    if (!conditions.when.empty() || row.otherwise.causes.empty()) continue;
    Strings ids = {row.otherwise.id};
    for (const Reading& other : row.cases) ids.push_back(other.id);
    const auto wins = [&](const PatternUse& use) {
      std::string log =
          replace_all(line_for(table.patterns[use.index]), lower_case(use.subject), use.subject);
      if (!conditions.line.empty()) log += " " + line_for(Pattern(conditions.line.front()));
      if (!conditions.also.empty()) log += "\n" + line_for(table.patterns[conditions.also.front().index]);
      const std::vector<Finding> findings = ScannedLog(log, table).findings({});
      return !findings.empty() && has(ids, findings.front().id);
    };
    EXPECT_TRUE(std::ranges::any_of(row.match, wins)) << row.otherwise.id;
  }
}

}  // namespace
}  // namespace cukit
