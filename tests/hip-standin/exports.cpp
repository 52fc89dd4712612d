// The runtime's entry points under each vendor's names. `ROCM_MAJOR` is the version to imitate.

#include <cstring>
#include <map>

#include "standin.h"

namespace {

thread_local int hip_device = 0;
thread_local int hip_last_error = SUCCESS;
thread_local const Device *cuda_context = nullptr;
std::map<const Device *, int> context_holders;

const Device *device_at(bool nvidia, int ordinal) {
    const bool exists = ordinal >= 0 && ordinal < DEVICES_PER_VENDOR;
    return exists ? &DEVICES[nvidia * DEVICES_PER_VENDOR + ordinal] : nullptr;
}

int remember(int status) { return status == SUCCESS ? status : hip_last_error = status; }

int attribute(const Device &device, int code, int *value) {
    const std::map<int, int> amd = {
        {56, 1024}, {57, 2048}, {63, device.cores}, {74, device.workgroup_bytes}, {87, device.wave},
    };
    const bool hopper = strcmp(device.architecture, "sm_90") == 0;
    const std::map<int, int> nvidia = {
        {1, 1024},
        {10, device.wave},
        {13, hopper ? 1980000 : 1590000},
        {16, device.cores},
        {36, hopper ? 2619000 : 5001000},
        {37, hopper ? 5120 : 256},
        {38, hopper ? 50 << 20 : 4 << 20},
        {39, hopper ? 2048 : 1024},
        {75, hopper ? 9 : 7},
        {76, hopper ? 0 : 5},
        {82, 65536},
        {87, hopper ? 2 : 32},
        {97, device.workgroup_bytes},
        {106, hopper ? 32 : 16},
    };
    const auto &known = device.nvidia ? nvidia : amd;
    if (!known.count(code)) return violation("an unknown attribute");
    return *value = known.at(code), SUCCESS;
}

int properties(int ordinal, char *to, size_t bytes, size_t architecture_offset) {
    memset(to, 0, bytes);
    return strcpy(to + architecture_offset, device_at(false, ordinal)->architecture), SUCCESS;
}

} // namespace

// Each of these defines a function for both vendors, whose body can use `nvidia` and `device`.
#define DEFINE(how, amd_name, nvidia_name, parameters, ...)                                        \
    EXPORT int amd_name parameters {                                                               \
        [[maybe_unused]] const bool nvidia = false;                                                \
        [[maybe_unused]] const Device *device = device_at(false, hip_device);                      \
        return remember(how(__func__, [&]() -> int { return __VA_ARGS__; }));                      \
    }                                                                                              \
    EXPORT int nvidia_name parameters {                                                            \
        [[maybe_unused]] const bool nvidia = true;                                                 \
        [[maybe_unused]] const Device *device = cuda_context;                                      \
        return how(__func__, [&]() -> int { return __VA_ARGS__; });                                \
    }
#define QUERY(amd_name, nvidia_name, parameters, ...)                                              \
    DEFINE(call, amd_name, nvidia_name, parameters, __VA_ARGS__)
#define IN_CONTEXT(amd_name, nvidia_name, parameters, ...)                                         \
    DEFINE(call, amd_name, nvidia_name, parameters,                                                \
           device ? (__VA_ARGS__) : violation("there is no current context"))
#define RELEASE(amd_name, nvidia_name, ...)                                                        \
    DEFINE(release_call, amd_name, nvidia_name, (Handle handle), __VA_ARGS__)

QUERY(hipInit, cuInit, (unsigned flags), flags ? INVALID_VALUE : SUCCESS)
QUERY(hipRuntimeGetVersion, cuDriverGetVersion, (int *version),
      *version = nvidia ? 13000 : ROCM_MAJOR * 10000000 + 300000, SUCCESS)
QUERY(hipGetDeviceCount, cuDeviceGetCount, (int *count), *count = DEVICES_PER_VENDOR, SUCCESS)
QUERY(hipDeviceGet, cuDeviceGet, (int *found, int ordinal),
      device_at(nvidia, *found = ordinal) ? SUCCESS : INVALID_VALUE)
QUERY(hipDeviceGetName, cuDeviceGetName, (char *name, int len, int ordinal),
      strncpy(name, device_at(nvidia, ordinal)->name, len), SUCCESS)
QUERY(hipDeviceTotalMem, cuDeviceTotalMem_v2, (size_t *bytes, int ordinal),
      *bytes = device_at(nvidia, ordinal)->memory_bytes, SUCCESS)
QUERY(hipDeviceGetAttribute, cuDeviceGetAttribute, (int *value, int code, int ordinal),
      attribute(*device_at(nvidia, ordinal), code, value))

IN_CONTEXT(hipDeviceSynchronize, cuCtxSynchronize, (), synchronize_device(device))

IN_CONTEXT(hipMalloc, cuMemAlloc_v2, (void **address, size_t bytes),
           allocate(device, address, bytes, false))
IN_CONTEXT(hipHostMalloc, cuMemHostAlloc, (void **address, size_t bytes, unsigned),
           allocate(device, address, bytes, true))
RELEASE(hipFree, cuMemFree_v2, release(handle, false))
RELEASE(hipHostFree, cuMemFreeHost, release(handle, true))
IN_CONTEXT(hipMemGetAddressRange, cuMemGetAddressRange_v2,
           (void **start, size_t *bytes, const void *address), address_range(start, bytes, address))
IN_CONTEXT(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2,
           (void *to, const void *from, size_t bytes, Handle stream),
           copy(device, to, true, from, false, bytes, stream))
IN_CONTEXT(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2,
           (void *to, const void *from, size_t bytes, Handle stream),
           copy(device, to, false, from, true, bytes, stream))
IN_CONTEXT(hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2,
           (void *to, const void *from, size_t bytes, Handle stream),
           copy(device, to, true, from, true, bytes, stream))

IN_CONTEXT(hipStreamCreateWithFlags, cuStreamCreate, (Handle *stream, unsigned),
           create_stream(device, stream))
RELEASE(hipStreamSynchronize, cuStreamSynchronize, synchronize_stream(device, handle))
IN_CONTEXT(hipStreamQuery, cuStreamQuery, (Handle stream), query_stream(stream))
RELEASE(hipStreamDestroy, cuStreamDestroy_v2, destroy_stream(handle))

IN_CONTEXT(hipEventCreateWithFlags, cuEventCreate, (Handle *event, unsigned flags),
           create_event(device, event, flags))
IN_CONTEXT(hipEventRecord, cuEventRecord, (Handle event, Handle stream),
           record_event(device, event, stream))
IN_CONTEXT(hipEventSynchronize, cuEventSynchronize, (Handle event), synchronize_event(event))
IN_CONTEXT(hipEventElapsedTime, cuEventElapsedTime, (float *time, Handle start, Handle end),
           elapsed_time(time, start, end))
RELEASE(hipEventDestroy, cuEventDestroy_v2, destroy_event(handle))

IN_CONTEXT(hipModuleLoadData, cuModuleLoadData, (Handle *module, const void *image),
           load_module(device, module, image))
IN_CONTEXT(hipModuleGetFunction, cuModuleGetFunction,
           (Handle *function, Handle module, const char *name),
           find_function(function, module, name))
RELEASE(hipModuleUnload, cuModuleUnload, unload_module(handle))
IN_CONTEXT(hipModuleLaunchKernel, cuLaunchKernel,
           (Handle function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
            unsigned depth, unsigned bytes, Handle stream, void **parameters, void **extra),
           launch(device, function, {{x, y, z}, {width, height, depth}, bytes, parameters, extra},
                  stream))

#if ROCM_MAJOR >= 6
IN_CONTEXT(hipGraphUpload, cuGraphUpload, (Handle, Handle), int(SUCCESS))
#endif
IN_CONTEXT(hipStreamBeginCapture, cuStreamBeginCapture_v2, (Handle stream, unsigned mode),
           begin_capture(device, stream, mode))
QUERY(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (unsigned *mode),
      exchange_capture_mode(mode))
IN_CONTEXT(hipStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2,
           (Handle stream, unsigned *status, void *, Handle *graph, void *, void *),
           capture_info(device, stream, status, graph))
IN_CONTEXT(hipStreamEndCapture, cuStreamEndCapture, (Handle stream, Handle *graph),
           end_capture(device, stream, graph))
IN_CONTEXT(hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
           (Handle *executable, Handle graph, unsigned long long),
           instantiate_graph(device, executable, graph))
IN_CONTEXT(hipGraphExecUpdate, cuGraphExecUpdate, (Handle executable, Handle graph, void *, void *),
           update_executable(device, executable, graph))
IN_CONTEXT(hipGraphLaunch, cuGraphLaunch, (Handle executable, Handle stream),
           launch_graph(device, executable, stream))
RELEASE(hipGraphDestroy, cuGraphDestroy, destroy_graph(handle))
RELEASE(hipGraphExecDestroy, cuGraphExecDestroy, destroy_graph(handle))

QUERY(hipUserObjectCreate, cuUserObjectCreate,
      (Handle *object, void *data, void (*destroy)(void *), unsigned count, unsigned flags),
      count == 1 && flags == 1 ? create_user_object(object, data, destroy) : INVALID_VALUE)
DEFINE(release_call, hipUserObjectRelease, cuUserObjectRelease, (Handle object, unsigned count),
       count == 1 ? release_user_object(object) : INVALID_VALUE)
QUERY(hipGraphRetainUserObject, cuGraphRetainUserObject,
      (Handle graph, Handle object, unsigned count, unsigned flags),
      count == 1 && flags == 1 ? move_user_object(graph, object) : INVALID_VALUE)

// AMD's own.

EXPORT int hipGetStreamDeviceId(Handle stream) {
    int ordinal = -1;
    call(__func__, [&] { return ordinal = stream_device(stream) - device_at(false, 0), SUCCESS; });
    return ordinal;
}

EXPORT const char *hipGetErrorName(int) { return "hipErrorOfTheStandIn"; }

EXPORT int hipGetLastError() {
    const int status = hip_last_error;
    return hip_last_error = SUCCESS, status;
}

EXPORT int hipGetDevice(int *ordinal) {
    return remember(call(__func__, [&] { return *ordinal = hip_device, SUCCESS; }));
}

EXPORT int hipSetDevice(int ordinal) {
    return remember(call(__func__, [&]() -> int {
        return device_at(false, ordinal) ? (hip_device = ordinal, SUCCESS) : INVALID_VALUE;
    }));
}

#if ROCM_MAJOR >= 6
EXPORT int hipGetDevicePropertiesR0600(char *to, int ordinal) {
    return remember(call(__func__, [&] { return properties(ordinal, to, 1472, 1160); }));
}
#else
EXPORT int hipGetDeviceProperties(char *to, int ordinal) {
    return remember(call(__func__, [&] { return properties(ordinal, to, 792, 396); }));
}
#endif

// NVIDIA's own.

EXPORT int cuGetErrorName(int, const char **name) {
    return *name = "CUDA_ERROR_OF_THE_STAND_IN", SUCCESS;
}

EXPORT int cuDevicePrimaryCtxRetain(const Device **context, int ordinal) {
    return call(__func__, [&] {
        check_capture_allows();
        context_holders[*context = device_at(true, ordinal)]++;
        return count_resource(1), SUCCESS;
    });
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int ordinal) {
    return release_call(__func__, [&]() -> int {
        check_capture_allows();
        count_resource(-1);
        return context_holders[device_at(true, ordinal)]-- ? SUCCESS : violation("not retained");
    });
}

EXPORT int cuCtxGetCurrent(const Device **context) {
    return call(__func__, [&] { return *context = cuda_context, SUCCESS; });
}

EXPORT int cuCtxGetDevice(int *ordinal) {
    return call(__func__, [&]() -> int {
        constexpr int INVALID_CONTEXT = 201;
        if (!cuda_context) return INVALID_CONTEXT;
        return *ordinal = cuda_context - device_at(true, 0), SUCCESS;
    });
}

EXPORT int cuStreamGetCtx(Handle stream, const Device **context) {
    return call(__func__, [&] { return *context = stream_device(stream), SUCCESS; });
}

EXPORT int cuCtxSetCurrent(const Device *context) {
    return call(__func__, [&]() -> int {
        if (context && !context_holders[context]) return violation("the context is not retained");
        return cuda_context = context, SUCCESS;
    });
}

EXPORT int cuFuncSetAttribute(Handle function, int attribute, int value) {
    return call(__func__, [&] {
        return attribute == 8 ? allow_workgroup_bytes(function, value) : violation("an attribute");
    });
}
