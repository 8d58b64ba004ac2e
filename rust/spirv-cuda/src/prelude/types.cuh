// The types that translated code is written in.

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using Pointer = char*;

template <int Bytes> struct Integers;
template <> struct Integers<1> { using Unsigned = u8; using Signed = signed char; };
template <> struct Integers<2> { using Unsigned = u16; using Signed = short; };
template <> struct Integers<4> { using Unsigned = u32; using Signed = int; };
template <> struct Integers<8> { using Unsigned = u64; using Signed = long long; };
template <int Bytes> using Bits = typename Integers<Bytes>::Unsigned;
template <class T> using Signed = typename Integers<sizeof(T)>::Signed;

template <class T> constexpr u32 bits = 8 * sizeof(T);
template <class T> constexpr bool is_signed = T(-1) < T(0);
template <class T> constexpr T greatest = T(~0ull >> (64 - bits<T> + is_signed<T>));
template <class T> constexpr T least = T(~greatest<T>);

template <class To, class From> To bit_cast(From from) {
  union { From from; To to; } both = {from};
  return both.to;
}
template <class T> Bits<sizeof(T)> bits_of(T x) { return bit_cast<Bits<sizeof(T)>>(x); }
template <class T> Signed<T> as_signed(T x) { return Signed<T>(x); }
template <class T> auto wide(T x) { return x + 0u; }

// Converts to float by itself, so that arithmetic is float's; rounds back only when asked.
struct Half {
  u16 raw;
  Half() = default;
  explicit Half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(raw) : "f"(x)); }
  explicit Half(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(raw) : "d"(x)); }
  // An integer that a float cannot hold exactly overflows a half in any case.
  template <class Integer> explicit Half(Integer x) : Half(float(x)) {}
  operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(raw));
    return x;
  }
};

// Picks the overload of CUDA's maths library.
inline float real(Half x) { return x; }
inline float real(float x) { return x; }
inline double real(double x) { return x; }

template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) Vector { T e[N]; };

template <int N> bool any_lane(Vector<bool, N> v) {
  bool any = false;
  for (bool lane : v.e) any |= lane;
  return any;
}
template <int N> bool all_lanes(Vector<bool, N> v) {
  bool all = true;
  for (bool lane : v.e) all &= lane;
  return all;
}

