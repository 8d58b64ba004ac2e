// What the benchmarks compare against: the same work, written by hand in CUDA.
//
// Each function does its work and waits for it; the caller keeps the time. All run in the primary
// context, so they can be given the runtime's memory.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>

#define CHECK(call)                                                \
  if (int status = (call)) {                                       \
    std::fprintf(stderr, "%s failed with %d\n", #call, status);    \
    std::exit(1);                                                  \
  }

namespace {

constexpr int batch = 32;
constexpr int plate = 256, cells = plate * plate;

__global__ void add(long long* counts, long long amount) { counts[threadIdx.x] += amount; }

__global__ void triad(float4* __restrict__ a, const float4* __restrict__ b,
                      const float4* __restrict__ c, float scale) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  float4 x = b[i], y = c[i];
  a[i] = {x.x + scale * y.x, x.y + scale * y.y, x.z + scale * y.z, x.w + scale * y.w};
}

__global__ void scalar_triad(float* a, const float* b, const float* c, float scale) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  a[i] = b[i] + scale * c[i];
}

__global__ void stencil(float* __restrict__ next, const float* __restrict__ u, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i == 0 || j == 0 || i >= n - 1 || j >= n - 1) return;
  size_t at = size_t(j) * n + i;
  next[at] = u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * u[at];
}

// Waits for the grid ahead, and lets the one behind be set up meanwhile.
__device__ void take_turn() {
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
}

__global__ void laplacian(float* change, const float* u) {
  int i = threadIdx.x, j = blockIdx.x, at = j * plate + i;
  take_turn();
  change[at] = u[at - (i > 0)] + u[at + (i < plate - 1)] + u[at - plate * (j > 0)] +
               u[at + plate * (j < plate - 1)] - 4 * u[at];
}

__global__ void warm(float* u, const float* change) {
  int at = blockIdx.x * plate + threadIdx.x;
  take_turn();
  u[at] += 0.2f * change[at];
}

CUstream stream;
CUfunction add_function;
CUgraphExec graph, heat_graph;
CUgraphNode nodes[batch];
long long *counts, amount;
void* add_arguments[] = {&counts, &amount};
CUDA_KERNEL_NODE_PARAMS add_node;
float *total, *host_total, *heat, *change;
void* scratch;
size_t scratch_bytes = 1 << 20;

void launch_add() {
  CHECK(cuLaunchKernel(add_function, 1, 1, 1, 32, 1, 1, 0, stream, add_arguments, nullptr));
}

void wait() {
  CHECK(cuStreamSynchronize(stream));
}

void launch_sum(float* values, size_t length) {
  CHECK(cub::DeviceReduce::Sum(scratch, scratch_bytes, values, total, int(length), stream));
  CHECK(cudaMemcpyAsync(host_total, total, sizeof *total, cudaMemcpyDeviceToHost, stream));
}

// A hundred steps of the heat example, and its sum.
void launch_heat(bool overlapping) {
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t how = {plate, plate, 0, stream, &overlap, overlapping};
  for (int step = 0; step < 100; step++) {
    CHECK(cudaLaunchKernelEx(&how, laplacian, change, heat));
    CHECK(cudaLaunchKernelEx(&how, warm, heat, change));
  }
  launch_sum(heat, cells);
}

}  // namespace

extern "C" {

void start() {
  CHECK(cudaMalloc(&counts, 32 * sizeof *counts));
  CHECK(cudaMalloc(&total, sizeof *total));
  CHECK(cudaMallocHost(&host_total, sizeof *host_total));
  CHECK(cudaMalloc(&scratch, scratch_bytes));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cudaGetFuncBySymbol(&add_function, (void*)add));

  CUgraph chain;
  CHECK(cuGraphCreate(&chain, 0));
  add_node = {add_function, 1, 1, 1, 32, 1, 1, 0, add_arguments};
  for (int i = 0; i < batch; i++) {
    CHECK(cuGraphAddKernelNode(&nodes[i], chain, i ? &nodes[i - 1] : nullptr, i > 0, &add_node));
  }
  CHECK(cuGraphInstantiateWithFlags(&graph, chain, 0));

  CUgraph steps;
  CHECK(cudaMalloc(&heat, cells * sizeof *heat));
  CHECK(cudaMalloc(&change, cells * sizeof *change));
  CHECK(cudaMemsetAsync(heat, 0x3f, cells * sizeof *heat, stream));
  launch_heat(false), wait();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  launch_heat(true);
  CHECK(cudaStreamEndCapture(stream, &steps));
  CHECK(cuGraphInstantiateWithFlags(&heat_graph, steps, 0));

  // Without this, the pool gives its memory back at every wait.
  CUmemoryPool pool;
  cuuint64_t keep_all = ~0ull;
  CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all));
}

void launch_plainly(size_t count) {
  for (amount = 0; amount < count; amount++) launch_add();
  wait();
}

void launch_by_graph(size_t count) {
  for (amount = 0; amount < count / batch * batch; amount++) {
    CHECK(cuGraphExecKernelNodeSetParams(graph, nodes[amount % batch], &add_node));
    if (amount % batch == batch - 1) CHECK(cuGraphLaunch(graph, stream));
  }
  for (; amount < count; amount++) launch_add();
  wait();
}

void launch_and_wait(size_t count) {
  for (amount = 0; amount < count; amount++) launch_add(), wait();
}

void heat_plainly(size_t hundreds) {
  for (size_t i = 0; i < hundreds; i++) launch_heat(false), wait();
}

// The whole loop is known beforehand, so the host does next to nothing.
void heat_by_graph(size_t hundreds) {
  for (size_t i = 0; i < hundreds; i++) {
    CHECK(cuGraphLaunch(heat_graph, stream));
    wait();
  }
}

void allocate_and_free(size_t count, size_t bytes) {
  for (size_t i = 0; i < count; i++) {
    CUdeviceptr memory;
    CHECK(cuMemAllocAsync(&memory, bytes, stream));
    CHECK(cuMemFreeAsync(memory, stream));
  }
  wait();
}

// `length` is a multiple of 1024.
void run_triad(size_t count, float* a, float* b, float* c, size_t length, bool vectors) {
  for (size_t i = 0; i < count; i++) {
    if (vectors) triad<<<length / 1024, 256, 0, stream>>>((float4*)a, (float4*)b, (float4*)c, 3);
    else scalar_triad<<<length / 256, 256, 0, stream>>>(a, b, c, 3);
    CHECK(cudaGetLastError());
  }
  wait();
}

void run_stencil(size_t count, float* next, float* u, size_t side, size_t across, size_t down) {
  for (size_t i = 0; i < count; i++) {
    stencil<<<dim3(side / across, side / down), dim3(across, down), 0, stream>>>(next, u, side);
    CHECK(cudaGetLastError());
  }
  wait();
}

// Like Julia's `sum`, each of these brings its result to the host.
float run_sum(size_t count, float* values, size_t length) {
  for (size_t i = 0; i < count; i++) launch_sum(values, length), wait();
  return *host_total;
}

}  // extern "C"
