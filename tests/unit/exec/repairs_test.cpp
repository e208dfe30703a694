#include "base/text.hpp"
#include "exec/architecture_repair.hpp"
#include "exec/fixed_paths.hpp"
#include "exec/host_arguments.hpp"
#include "exec/stale_products.hpp"
#include "exec/standard_repair.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

std::string repaired(const std::string& line) {
  const Invocation invocation = parse_invocation(split(line, " "));
  const CodeRequests kept = without_unknown(code_requests_of(invocation), {75, 80, 86, 90});
  return join(with_code_requests(invocation, kept).words(), " ");
}

TEST(ArchitectureRepair, KeepsWhatTheToolkitHasInEverySpelling) {
  EXPECT_EQ(repaired("-gencode arch=compute_30,code=sm_30 --generate-code=arch=compute_90a,code=[sm_90a]"),
            "-gencode=arch=compute_90a,code=sm_90a");
  EXPECT_EQ(repaired("-arch compute_35 -code sm_35,sm_86"), "-gencode=arch=compute_86,code=sm_86");
  EXPECT_EQ(repaired("-arch=all -gencode arch=compute_50,code=sm_50"), "-arch=all");
  EXPECT_EQ(repaired("-ptx -arch=sm_35 -gencode arch=compute_80,code=compute_80"), "-arch=compute_80 -ptx");
}

TEST(ArchitectureRepair, ProjectThatHadPtxStillRunsOnNewerGpus) {
  EXPECT_EQ(
      repaired(R"(-gencode arch=compute_37,code=\"sm_37,compute_37\" -gencode arch=compute_75,code=sm_75)"),
      "-gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_75,code=compute_75");
}

TEST(FixedPath, IsReplacedOnlyWhereItStartsAPath) {
  const auto replaced = [](const char* word) { return with_folder_replaced(word, "/usr/local/cuda", "/s"); };
  EXPECT_EQ(replaced("-I/usr/local/cuda/include"), "-I/s/include");
  EXPECT_EQ(replaced("-Wl,-rpath,/usr/local/cuda/lib64:/usr/local/cuda"), "-Wl,-rpath,/s/lib64:/s");
  for (const char* other : {"/usr/local/cuda-12.4/lib", "-I/sysroot/usr/local/cuda", "./usr/local/cuda"})
    EXPECT_EQ(replaced(other), other);
}

TEST(HostInvocation, QuestionsAndPrecompiledHeadersAreNoLinks) {
  EXPECT_FALSE(parse_host_invocation({"-v", "-x", "c++"}).has_input);
  EXPECT_FALSE(parse_host_invocation({"all.h", "-o", "all.h.gch"}).links);
  EXPECT_EQ(parse_host_invocation({"src/a.c", "-c"}).output, Path("a.o"));
  EXPECT_TRUE(parse_host_invocation({"a.o", "-o", "a"}).links);
}

TEST(Standard, IsRaisedOnlyForAHeaderThatStatesItsNeed) {
  EXPECT_EQ(standard_to_raise_to({"-std=gnu++0x"}, "a.h:1: error: #error libcu++ requires at least C++ 17."),
            "c++17");
  EXPECT_EQ(standard_to_raise_to({"--std", "c++14"}, "error: #error C++17 or later is required"), "c++17");
  EXPECT_EQ(standard_to_raise_to({"-std=c++17"}, "error: #error C++17 or later is required"), std::nullopt);
  EXPECT_EQ(
      standard_to_raise_to({"-std=c++11"}, "a.cpp:1: error: 'make_unique' is only available from C++14"),
      std::nullopt);
}

TEST(Standard, IsRaisedForANameThatALibrarysHeaderMisses) {
  for (const std::string error :
       {R"(error: namespace "std" has no member "bit_cast")", "error: ‘span’ is not a member of ‘std’",
        "error: no member named 'ssize' in namespace 'std'"}) {
    EXPECT_EQ(standard_to_raise_to({"-std=c++17"}, "/torch/include/a.h:1: " + error), "c++20") << error;
    EXPECT_EQ(standard_to_raise_to({"-std=c++17"}, "src/own.cpp:1: " + error), std::nullopt) << error;
  }
}

TEST(CmakeCache, KeepsAPathOfTheUsersWhoseNameStartsWithCuda) {
  EXPECT_EQ(cache_without_tools(
                "CUDA_SAMPLES:PATH=/home/a/samples\nCUDA_cufft_LIBRARY:FILEPATH=/usr/lib/libcufft.so\n",
                {"/shims", "/usr/"}),
            "CUDA_SAMPLES:PATH=/home/a/samples\n");
}

TEST(CmakeCache, LosesItsToolsAndKeepsTheUsersOptions) {
  EXPECT_EQ(cache_without_tools(
                "//Compiler\nCMAKE_CUDA_COMPILER:FILEPATH=/shims/a/bin/nvcc\n//Mine\nCUDA_FAST:BOOL=ON\n"
                "CUDA_cublas_LIBRARY:FILEPATH=CUDA_cublas_LIBRARY-NOTFOUND\n",
                {"/shims"}),
            "//Mine\nCUDA_FAST:BOOL=ON\n");
}

}  // namespace
}  // namespace cukit
