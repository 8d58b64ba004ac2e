// A dot product for the host, and conjugate gradients built on it with one launch for each line of
// conjugate_gradients.jl. Each entry point gives NaN if CUDA fails.

#include <cmath>
#include <cub/block/block_reduce.cuh>

namespace {

constexpr int items = 256, side = 256, cells = side * side, groups = cells / items;

__device__ float parts[groups];
__device__ unsigned finished;

// The last group to finish adds the groups' parts in a fixed order.
__global__ void dot_kernel(const float* x, const float* y, int length, volatile float* total) {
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

__global__ void five_point(float* image, const float* u) {
  int i = threadIdx.x, j = blockIdx.x, k = j * side + i;
  image[k] = 4 * u[k] - (i > 0 ? u[k - 1] : 0) - (i + 1 < side ? u[k + 1] : 0) -
             (j > 0 ? u[k - side] : 0) - (j + 1 < side ? u[k + side] : 0);
}

__global__ void add_scaled(float* result, const float* x, float factor, const float* y) {
  int k = blockIdx.x * items + threadIdx.x;
  result[k] = x[k] + factor * y[k];
}

float *b, *x, *residual, *direction, *image, *pinned;
cudaStream_t stream;

// The total goes to pinned memory, which the host watches. None of these products is negative.
float dot(const float* left, const float* right, int length) {
  volatile float* total = pinned;
  *total = -1;
  dot_kernel<<<(length + items - 1) / items, items, 0, stream>>>(left, right, length, total);
  if (cudaPeekAtLastError()) return NAN;
  while (*total == -1) {}
  return *total;
}

}  // namespace

// Takes the right-hand side, whose first elements also serve `small_dot`. Gives its square.
extern "C" float prepare(const float* given) {
  for (float** vector : {&b, &x, &residual, &direction, &image}) {
    if (!*vector && cudaMalloc(vector, cells * sizeof(float))) return NAN;
  }
  if (!pinned && (cudaMallocHost(&pinned, sizeof(float)) ||
                  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) {
    return NAN;
  }
  if (cudaMemcpyAsync(b, given, cells * sizeof(float), cudaMemcpyDefault, stream)) return NAN;
  return dot(b, b, cells);
}

extern "C" float small_dot(int length) { return dot(b, b, length); }

// Gives the square of the last residual.
extern "C" float solve(int steps) {
  cudaMemsetAsync(x, 0, cells * sizeof(float), stream);
  for (float* copy : {residual, direction}) {
    cudaMemcpyAsync(copy, b, cells * sizeof(float), cudaMemcpyDefault, stream);
  }
  float squared = dot(residual, residual, cells);
  for (int step = 0; step < steps; step++) {
    five_point<<<side, side, 0, stream>>>(image, direction);
    float distance = squared / dot(direction, image, cells), previous = squared;
    add_scaled<<<groups, items, 0, stream>>>(x, x, distance, direction);
    add_scaled<<<groups, items, 0, stream>>>(residual, residual, -distance, image);
    squared = dot(residual, residual, cells);
    add_scaled<<<groups, items, 0, stream>>>(direction, residual, squared / previous, direction);
  }
  return cudaStreamSynchronize(stream) ? NAN : squared;
}
