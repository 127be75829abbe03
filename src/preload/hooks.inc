// The driver's functions that are intercepted, one entry for each ABI.
//
//   HOOK(name, suffix, version, (parameters), (arguments), statement)
//
// `name` and `version` are what cuGetProcAddress is asked for; the suffix completes the driver's symbol. STREAM_HOOK
// stands for two, and also takes the suffix of the one for per-thread default streams. The statement runs first; then
// the original is called with the arguments, and its result is returned. What the statement declares lives till then,
// and can read that `result` as it is destroyed.

// Finding functions.
HOOK(cuGetProcAddress, , 11030, (const char* name, void** function, int version, cuuint64_t flags),
     (name, function, version, flags), const Resolving resolving(original, name, function))
HOOK(cuGetProcAddress, _v2, 12000, (const char* name, void** function, int version, cuuint64_t flags, void* status),
     (name, function, version, flags, status), const Resolving resolving(original, name, function))

// Flags and placement.
HOOK(cuDevicePrimaryCtxRetain, , 7000, (CUcontext* context, CUdevice device), (context, device),
     pin_near(device); set_primary_flags(device))
HOOK(cuDevicePrimaryCtxSetFlags, , 7000, (CUdevice device, unsigned flags), (device, flags),
     const SettingFlags setting(result, flags, device))
HOOK(cuDevicePrimaryCtxSetFlags, _v2, 11000, (CUdevice device, unsigned flags), (device, flags),
     const SettingFlags setting(result, flags, device))
HOOK(cuCtxSetFlags, , 12010, (unsigned flags), (flags), const SettingFlags setting(result, flags))
HOOK(cuCtxCreate, _v2, 3020, (CUcontext* context, unsigned flags, CUdevice device), (context, flags, device),
     pin_near(device); const SettingFlags setting(result, flags, context))
HOOK(cuCtxCreate, _v3, 11040, (CUcontext* context, void* limits, int limit_count, unsigned flags, CUdevice device),
     (context, limits, limit_count, flags, device), pin_near(device); const SettingFlags setting(result, flags, context))
HOOK(cuCtxCreate, _v4, 12050, (CUcontext* context, void* options, unsigned flags, CUdevice device),
     (context, options, flags, device), pin_near(device); const SettingFlags setting(result, flags, context))
HOOK(cuCtxGetFlags, , 7000, (unsigned* flags), (flags),
     const Afterwards showing([&] { if (result == CUDA_SUCCESS) show_own_flags(*flags); }))
HOOK(cuDevicePrimaryCtxGetState, , 7000, (CUdevice device, unsigned* flags, int* active), (device, flags, active),
     const Afterwards showing([&] { if (result == CUDA_SUCCESS && flags != nullptr) show_own_flags(*flags, device); }))
HOOK(cuEventCreate, , 2000, (CUevent* event, unsigned flags), (event, flags), flags = event_flags(flags))

// Waits.
#define WAITS(kind) const Recorded recorded(Deed::wait); const Waiting waiting(call, kind)
STREAM_HOOK(cuStreamSynchronize, , _ptsz, 2000, (CUstream stream), (stream),
            WAITS(Counter::stream_waits))
HOOK(cuEventSynchronize, , 2000, (CUevent event), (event), WAITS(Counter::event_waits))
HOOK(cuCtxSynchronize, , 2000, (), (), WAITS(Counter::context_waits))
HOOK(cuCtxSynchronize, _v2, 13000, (CUcontext context), (context),
     WAITS(Counter::context_waits))
#undef WAITS

// Waits hidden in copies.
#define COPIES(waits_if, on_stream, ...)           \
  const Copy copy = __VA_ARGS__;                   \
  const bool waits = waits_if(copy);               \
  const Recorded recorded(copy, on_stream, waits); \
  const Waiting waiting(call, copy, waits)
#define SYNCHRONOUS(...) COPIES(synchronous_copy_waits, call.stream(), __VA_ARGS__)
#define ASYNCHRONOUS(...) COPIES(asynchronous_copy_waits, call.stream(stream), __VA_ARGS__)
STREAM_HOOK(cuMemcpy, , _ptds, 4000, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes),
            SYNCHRONOUS({anywhere(to), anywhere(from), bytes}))
STREAM_HOOK(cuMemcpyDtoH, _v2, _v2_ptds, 3020, (void* to, CUdeviceptr from, size_t bytes), (to, from, bytes),
            SYNCHRONOUS({on_host(to), on_device, bytes}))
STREAM_HOOK(cuMemcpyHtoD, _v2, _v2_ptds, 3020, (CUdeviceptr to, const void* from, size_t bytes), (to, from, bytes),
            SYNCHRONOUS({on_device, on_host(from), bytes}))
STREAM_HOOK(cuMemcpy2D, _v2, _v2_ptds, 3020, (const CUDA_MEMCPY2D* block), (block), SYNCHRONOUS(block_copy(block)))
STREAM_HOOK(cuMemcpy2DUnaligned, _v2, _v2_ptds, 3020, (const CUDA_MEMCPY2D* block), (block),
            SYNCHRONOUS(block_copy(block)))
STREAM_HOOK(cuMemcpy3D, _v2, _v2_ptds, 3020, (const CUDA_MEMCPY3D* block), (block), SYNCHRONOUS(block_copy(block)))
STREAM_HOOK(cuMemcpyAsync, , _ptsz, 4000, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
            (to, from, bytes, stream), ASYNCHRONOUS({anywhere(to), anywhere(from), bytes}))
STREAM_HOOK(cuMemcpyDtoHAsync, _v2, _v2_ptsz, 3020, (void* to, CUdeviceptr from, size_t bytes, CUstream stream),
            (to, from, bytes, stream), ASYNCHRONOUS({on_host(to), on_device, bytes}))
STREAM_HOOK(cuMemcpyHtoDAsync, _v2, _v2_ptsz, 3020, (CUdeviceptr to, const void* from, size_t bytes, CUstream stream),
            (to, from, bytes, stream), ASYNCHRONOUS({on_device, on_host(from), bytes}))
STREAM_HOOK(cuMemcpy2DAsync, _v2, _v2_ptsz, 3020, (const CUDA_MEMCPY2D* block, CUstream stream), (block, stream),
            ASYNCHRONOUS(block_copy(block)))
STREAM_HOOK(cuMemcpy3DAsync, _v2, _v2_ptsz, 3020, (const CUDA_MEMCPY3D* block, CUstream stream), (block, stream),
            ASYNCHRONOUS(block_copy(block)))
#undef COPIES
#undef SYNCHRONOUS
#undef ASYNCHRONOUS

// Launches, which tell waits apart, and wait themselves when the queue is full.
STREAM_HOOK(cuLaunchKernel, , _ptsz, 4000,
            (CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,
             unsigned block_z, unsigned shared, CUstream stream, void** values, void** extra),
            (kernel, x, y, z, block_x, block_y, block_z, shared, stream, values, extra),
            const Recorded recorded(Deed::launch, kernel, call.stream(stream), call.caller);
            const Launching launching(kernel, std::uint64_t{x} * y * z))
STREAM_HOOK(cuLaunchCooperativeKernel, , _ptsz, 9000,
            (CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,
             unsigned block_z, unsigned shared, CUstream stream, void** values),
            (kernel, x, y, z, block_x, block_y, block_z, shared, stream, values),
            const Recorded recorded(Deed::launch, kernel, call.stream(stream), call.caller);
            const Launching launching(kernel, std::uint64_t{x} * y * z))
STREAM_HOOK(cuLaunchKernelEx, , _ptsz, 11060, (const CUlaunchConfig* how, CUfunction kernel, void** values, void** extra),
            (how, kernel, values, extra),
            const Recorded recorded(Deed::launch, kernel, call.stream(how != nullptr ? how->hStream : nullptr), call.caller);
            const Launching launching(kernel, how != nullptr ? std::uint64_t{how->gridDimX} * how->gridDimY * how->gridDimZ : 0))
STREAM_HOOK(cuGraphLaunch, , _ptsz, 10000, (CUgraphExec graph, CUstream stream), (graph, stream),
            const Recorded recorded(Deed::graph, graph, call.stream(stream), call.caller);
            const Launching launching(graph, 0))

// Ways of waiting that are the program's own. They are only counted, so that the summary can name them.
STREAM_HOOK(cuStreamQuery, , _ptsz, 2000, (CUstream stream), (stream),
     count(Counter::polls); const Afterwards recording([&] { record_poll(result); }))
HOOK(cuEventQuery, , 2000, (CUevent event), (event),
     count(Counter::polls); const Afterwards recording([&] { record_poll(result); }))
STREAM_HOOK(cuLaunchHostFunc, , _ptsz, 10000, (CUstream stream, CUhostFn function, void* data),
            (stream, function, data), count(Counter::callbacks))
STREAM_HOOK(cuStreamAddCallback, , _ptsz, 5000, (CUstream stream, CUstreamCallback function, void* data, unsigned flags),
            (stream, function, data, flags), count(Counter::callbacks))

// NCCL's exchanges, whose sizes a saved step has. Like CUPTI's functions below, they return an enumeration too.
HOOK(ncclAllReduce, , 0, (const void* from, void* to, size_t count, int type, int sum, void* group, CUstream stream),
     (from, to, count, type, sum, group, stream),
     const Recorded recorded(Deed::exchange, stream, nccl_bytes(count, type)))
HOOK(ncclReduceScatter, , 0, (const void* from, void* to, size_t count, int type, int sum, void* group, CUstream stream),
     (from, to, count, type, sum, group, stream),
     const Recorded recorded(Deed::exchange, stream, nccl_part_bytes(count, type, group)))
HOOK(ncclAllGather, , 0, (const void* from, void* to, size_t count, int type, void* group, CUstream stream),
     (from, to, count, type, group, stream),
     const Recorded recorded(Deed::exchange, stream, nccl_part_bytes(count, type, group)))

// The program's own profiler.
HOOK(cuptiSubscribe, , 0, (void* subscriber, void* function, void* data), (subscriber, function, data),
     yield_to_profiler())
HOOK(cuptiSubscribe, _v2, 0, (void* subscriber, void* function, void* data, void* options),
     (subscriber, function, data, options), yield_to_profiler())
HOOK(cuptiActivityRegisterCallbacks, , 0, (void* give, void* take), (give, take), yield_to_profiler())
