// A dot product in one launch. The last group to finish adds the groups' parts in a fixed order, and
// writes the total to pinned memory, which the host watches.

#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <vector>

namespace {

constexpr int items = 256, most_groups = 256, longest = items * most_groups;

__device__ float parts[most_groups];
__device__ unsigned finished;

__global__ void dot(const float* x, const float* y, int length, volatile float* total) {
  using Reduce = cub::BlockReduce<float, items>;
  __shared__ Reduce::TempStorage room;
  __shared__ bool is_last;
  int i = blockIdx.x * items + threadIdx.x;
  float part = Reduce(room).Sum(i < length ? x[i] * y[i] : 0);
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = part;
    __threadfence();
    is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  part = Reduce(room).Sum(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
  if (threadIdx.x == 0) *total = part;
}

}  // namespace

// Gives NaN if CUDA fails.
extern "C" float dot_of_ones(int length) {
  static float *ones, *pinned;
  static cudaStream_t stream;
  if (!ones && (cudaMalloc(&ones, longest * sizeof(float)) || cudaMallocHost(&pinned, sizeof(float)) ||
                cudaMemcpy(ones, std::vector<float>(longest, 1).data(), longest * sizeof(float),
                           cudaMemcpyDefault) ||
                cudaDeviceSynchronize() || cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) {
    return NAN;
  }
  volatile float* total = pinned;
  *total = -1;
  dot<<<(length + items - 1) / items, items, 0, stream>>>(ones, ones, length, total);
  if (cudaPeekAtLastError()) return NAN;
  while (*total < 0) {}
  return *total;
}
