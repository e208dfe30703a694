#include "setup/project/needs.hpp"

#include "setup/setup.hpp"
#include "support/sandbox.hpp"

namespace cukit {
namespace {

Version newest_for(std::string_view source) {
  ProjectNeeds needs;
  read_source(source, "a.cu", needs);
  return needs.range.newest.cuda;
}

TEST(SourceNeeds, RemovedNamesAndSignaturesLimitTheRelease) {
  for (const char* source : {"#include <cuda.h>\nint a = cuCtxCreate(&c,\r\n f(1, 2), d);",
                             "#ifndef A_H\n#define A_H\nint a = cudaThreadSynchronize();\n#endif",
                             "cudaDeviceProp p; int a = p.clockRate;"})
    EXPECT_EQ(newest_for(source), (Version{12, 9})) << source;
}

TEST(SourceNeeds, CommentsConditionsAndOwnNamesDoNot) {
  for (const char* source :
       {"// cudaThreadSynchronize();\n/*\ncudaThreadSynchronize();*/", "f(\"cudaThreadSynchronize()\");",
        "#if CUDART_VERSION < 4000\ncudaThreadSynchronize();\n#endif",
        "#define cudaThreadSynchronize cudaDeviceSynchronize\ncudaThreadSynchronize();",
        "#include <cuda.h>\ncuCtxCreate(&c, nullptr, 0, d);", "cudaDeviceProp p; int a = mine.clockRate;"})
    EXPECT_TRUE(newest_for(source).empty()) << source;
}

TEST(StatedRelease, IsReadFromEachKindOfFile) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"FROM nvidia/cuda:12.4.1-devel-ubuntu22.04", "12.4"},
      {"ARG CUDA_VERSION=11.8.0\r\n", "11.8"},
      {"  - cuda-version=12.6", "12.6"},
      {"cuda-toolkit = \"12.8.*\"", "12.8"},
      {"torch==2.4.0+cu121", "12.1"},
      {"cupy-cuda12x", "12"},
      {"- cuda@12.4", "12.4"},
      {"cuda: ['11.8', '12.2']", "12.2"},
      {"cuda-version >=11.8", ""},
      {"uses: Jimver/cuda-toolkit@v0.2.14", ""},
      {"# cuda=10.2", ""}};
  for (const auto& [text, release] : cases)
    EXPECT_EQ(stated_release(text, "f").cuda.string(), release) << text;
}

TEST(ProjectNeeds, LibrariesCountWhenTheBuildLinksThem) {
  const test::Sandbox sandbox;
  sandbox.write(
      "p/CMakeLists.txt",
      "link(CUDA::cublas CUDA::cublas_static ${CUDA_CUFFT_LIBRARIES} -lcudnn) # -lcurand\noption(NPP)");
  sandbox.write("p/src/a.cu", "#include <cufft.h>\n#include <curand.h>\n");
  sandbox.write("p/examples/Makefile", "LIBS = -lcusolver");
  const ProjectNeeds needs = needs_of(sandbox.root() / "p");
  EXPECT_THAT(needs.linked, testing::ElementsAre("cublas", "cufft"));
  EXPECT_EQ(needs_of(sandbox.root() / "p").linked, needs.linked);
}

TEST(Layers, FirstChoiceWinsAndComponentsAddUp) {
  const ToolRequest request = layered(
      {{.host = "gcc", .components = {"nvtx"}}, {.cuda = "12", .host = "clang", .components = {"npp"}}});
  EXPECT_EQ(request.cuda + " " + request.host, "12 gcc");
  EXPECT_THAT(request.components, testing::ElementsAre("nvtx", "npp"));
}

TEST(SetupDecision, NoLaterChoiceMayUndoWhatWasAskedFor) {
  EXPECT_TRUE(stays_automatic({.earlier_was_named = true}, true, false));
  EXPECT_TRUE(stays_automatic({.adds_components = true}, false, false));
  EXPECT_FALSE(stays_automatic({.adds_components = true}, true, false));
  EXPECT_FALSE(stays_automatic({.names_architectures = true, .earlier_was_named = true}, false, false));
  EXPECT_FALSE(stays_automatic({.matches_torch = true}, false, false));
}

}  // namespace
}  // namespace cukit
