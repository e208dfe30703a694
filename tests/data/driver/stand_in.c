/* Stands in for libcuda and NVML where there is no GPU. STAND_IN_* variables say what machine it plays. */
#include <stdio.h>
#include <stdlib.h>

static int setting(const char* name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }
static int architecture(void) { return setting("STAND_IN_ARCH", 90); }

int cuDriverGetVersion(int* version) { return *version = setting("STAND_IN_CUDA", 13000), 0; }
int cuInit(unsigned flags) { return setting("STAND_IN_CUDA_STATUS", 0); }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDeviceGetName(char* name, int room, int device) { return snprintf(name, room, "Stand-in GPU"), 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return *value = attribute == 75 ? architecture() / 10 : architecture() % 10, 0;
}

int nvmlInit_v2(void) { return setting("STAND_IN_NVML_STATUS", 0); }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned room) { return snprintf(text, room, "580.65.06"), 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = 1, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) { return *device = NULL, 0; }
int nvmlDeviceGetName(void* device, char* name, unsigned room) { return cuDeviceGetName(name, room, 0); }
int nvmlDeviceGetCudaComputeCapability(void* device, int* major, int* minor) {
  return *major = architecture() / 10, *minor = architecture() % 10, 0;
}
