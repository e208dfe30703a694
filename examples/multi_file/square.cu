#include "square.cuh"

__device__ int square(int value) { return value * value; }
