#include <ATen/core/Tensor.h>
#include <torch/library.h>

void launch_add_one(float* values, int count);

TORCH_LIBRARY(example, library) {
  library.def("add_one", [](const at::Tensor& input) {
    at::Tensor output = input.clone();
    launch_add_one(output.data_ptr<float>(), static_cast<int>(output.numel()));
    return output;
  });
}
