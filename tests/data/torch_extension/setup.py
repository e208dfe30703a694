from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="add_one",
    version="1",
    py_modules=[],
    ext_modules=[CUDAExtension("add_one", ["binding.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
