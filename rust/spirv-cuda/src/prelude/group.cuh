// Work-groups, which are blocks, and sub-groups, which are warps.

enum class Fold { total, inclusive, exclusive };

inline u64 global_linear_id() {
  u64 x = u64(blockIdx.x) * blockDim.x + threadIdx.x;
  u64 y = u64(blockIdx.y) * blockDim.y + threadIdx.y;
  u64 z = u64(blockIdx.z) * blockDim.z + threadIdx.z;
  return (z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x;
}

namespace group {
inline u32 flatten(u32 x, u32 y = 0, u32 z = 0) { return (z * blockDim.y + y) * blockDim.x + x; }
template <class T, int N> u32 flatten(Vector<T, N> id) {
  return flatten(id.e[0], id.e[1], N > 2 ? id.e[N - 1] : 0);
}
inline u32 item() { return flatten(threadIdx.x, threadIdx.y, threadIdx.z); }
inline u32 size() { return blockDim.x * blockDim.y * blockDim.z; }
inline void barrier() { __syncthreads(); }
inline bool all(bool vote) { return __syncthreads_and(vote); }
inline bool any(bool vote) { return __syncthreads_or(vote); }
}  // namespace group

namespace sub_group {
// A lane that does not exist, or has returned, is not waited for.
enum : u32 { everyone = ~0u };

inline u32 id() { return group::item() / 32; }
inline u32 lane() { return group::item() % 32; }
inline u32 count() { return (group::size() + 31) / 32; }
inline u32 size() { return lesser(group::size() - 32 * id(), 32u); }
inline void barrier() { __syncwarp(everyone); }
inline u32 ballot(bool vote) { return __ballot_sync(everyone, vote); }
inline bool all(bool vote) { return __all_sync(everyone, vote); }
inline bool any(bool vote) { return __any_sync(everyone, vote); }
inline u32 first() { return trailing_zeros(ballot(true)); }

template <class T> T broadcast(T x, u32 from) {
  return bit_cast<T>(Bits<sizeof(T)>(__shfl_sync(everyone, wide(bits_of(x)), from)));
}
// Lanes 0 to 31 are those of `low`, and 32 to 63 those of `high`.
template <class T> T window(T low, T high, u32 from) {
  low = broadcast(low, from), high = broadcast(high, from);
  return from < 32 ? low : high;
}

template <Fold Kind, class T, class F> T fold(T x, T identity, F combine) {
  u32 present = ballot(true), me = lane();
  if (present != everyone) {
    T sum = identity;
    for (u32 left = present; left; left &= left - 1) {
      u32 from = trailing_zeros(left);
      T other = broadcast(x, from);
      if (Kind == Fold::total || from < me + (Kind == Fold::inclusive))
        sum = left == present ? other : combine(sum, other);
    }
    return sum;
  }
  for (u32 distance = 1; distance < 32; distance *= 2) {
    T other = broadcast(x, Kind == Fold::total ? me ^ distance : me - distance);
    if (Kind == Fold::total || me >= distance) x = combine(other, x);
  }
  if (Kind != Fold::exclusive) return x;
  x = broadcast(x, me - 1);
  return me == 0 ? identity : x;
}
}  // namespace sub_group

namespace group {
template <class T> T broadcast(T x, u32 from) {
  __shared__ T slot;
  if (item() == from) slot = x;
  barrier();
  x = slot;
  barrier();
  return x;
}

template <Fold Kind, class T, class F> T fold(T x, T identity, F combine) {
  __shared__ T totals[32];
  totals[sub_group::id()] = sub_group::fold<Fold::total>(x, identity, combine);
  barrier();
  u32 before = Kind == Fold::total ? sub_group::count() : sub_group::id();
  T sum = totals[0];
  for (u32 i = 1; i < before; i++) sum = combine(sum, totals[i]);
  barrier();
  if (Kind == Fold::total) return sum;
  x = sub_group::fold<Kind>(x, identity, combine);
  return before == 0 ? x : combine(sum, x);
}
}  // namespace group

