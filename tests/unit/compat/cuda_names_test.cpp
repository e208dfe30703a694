#include "compat/cuda_names.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace cukit {
namespace {

// "cublas 12.0..", or "unknown".
std::string source_text(NameKind kind, std::string_view name) {
  const std::optional<NameSource> source = source_of(kind, name);
  if (!source) return "unknown";
  return formatted("{} {}..{}", source->component, source->first.value_or(Version()),
                   source->last.value_or(Version()));
}

TEST(CudaNames, FilesHaveTheirComponentAndReleases) {
  EXPECT_EQ(source_text(NameKind::Header, "cuda_runtime.h"), " ..");
  EXPECT_EQ(source_text(NameKind::Header, "cublas_v2.h"), "cublas ..");
  EXPECT_EQ(source_text(NameKind::Header, "nvtx3/nvToolsExt.h"), "nvtx ..");
  EXPECT_EQ(source_text(NameKind::Header, "nvToolsExt.h"), "nvtx ..12.8");
  EXPECT_EQ(source_text(NameKind::Header, "cuda_fp4.h"), " 12.8..");
  EXPECT_EQ(source_text(NameKind::Library, "nvidia-ml"), "nvml ..");
  EXPECT_EQ(source_text(NameKind::Program, "cu++filt"), "cuxxfilt ..");
}

TEST(CudaNames, ProductsApartFromTheToolkitComeFromTheirRows) {
  EXPECT_EQ(source_text(NameKind::Header, "cutlass/gemm/gemm.h"), "cutlass ..");
  EXPECT_EQ(source_text(NameKind::Library, "nccl"), "nccl ..");
}

TEST(CudaNames, StaticLibraryIsAComponentOfItsOwn) {
  EXPECT_EQ(source_text(NameKind::Library, "cublasLt_static"), "cublas-static ..");
  EXPECT_EQ(source_text(NameKind::Library, "cufft_static_nocallback"), "cufft-static ..");
  EXPECT_EQ(source_text(NameKind::Library, "cudart_static"), " ..");
}

TEST(CudaNames, IdentifiersGoByNameAndThenByTheLongestPrefix) {
  EXPECT_EQ(source_text(NameKind::Identifier, "cudaThreadSynchronize"), " ..12.9");
  EXPECT_EQ(source_text(NameKind::Identifier, "cudaMallocAsync"), " 11.4..");
  EXPECT_EQ(source_text(NameKind::Identifier, "cuCtxCreate()"), " ..12.9");
  EXPECT_EQ(source_text(NameKind::Identifier, "cublasSgemm_64"), "cublas 12.0..");
  EXPECT_EQ(source_text(NameKind::Identifier, "cusparseLtInit"), "cusparselt ..");
}

TEST(CudaNames, ProjectsOwnNamesAndUnchangedOnesAreUnknown) {
  for (const char* name :
       {"cublas_helper", "CUDA_CHECK", "cudaStream", "cudaMemPrefetchAsync", "cuCtxCreate"})
    EXPECT_EQ(source_text(NameKind::Identifier, name), "unknown") << name;
  EXPECT_EQ(source_text(NameKind::Header, "cublas_helpers.h"), "unknown");
  EXPECT_EQ(source_text(NameKind::Library, "mine_static"), "unknown");
}

}  // namespace
}  // namespace cukit
