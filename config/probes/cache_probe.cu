// What the proof of the fast path and `cukit doctor --self-test` compile. They write the two headers, and
// then look in the object for the text that the headers should have put there.
#include <shadowed.h>
#include "edited.h"

#ifndef __CUDA_ARCH__
extern "C" const char* cukit_marks() { return EDITED_MARK " " SHADOWED_MARK; }
#endif

__global__ void scale(float* values) { values[threadIdx.x] *= 3.0F; }

void launch_scale(float* values) { scale<<<1, 32>>>(values); }
