// What SPIR-V and OpenCL have and CUDA lacks.

inline double pi() { return 3.14159265358979323846; }
inline float infinity() { return bit_cast<float>(0x7f800000u); }

template <class T> T lesser(T a, T b) { return b < a ? b : a; }
template <class T> T greater(T a, T b) { return b > a ? b : a; }

// Turns a truncated remainder into one with the divisor's sign.
template <class R, class T> R floored(R remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

template <class T> u32 count_ones(T x) { return sizeof(T) == 8 ? __popcll(x) : __popc(x); }
template <class T> u32 leading_zeros(T x) {
  return sizeof(T) == 8 ? __clzll(x) : __clz(x) - (32 - bits<T>);
}
template <class T> u32 trailing_zeros(T x) { return count_ones(T(~x & (x - 1))); }

template <class T> T high_product(T a, T b) {
  if constexpr (sizeof(T) < 8) return T(u64(a) * u64(b) >> bits<T>);
  else if constexpr (is_signed<T>) return __mul64hi(a, b);
  else return __umul64hi(a, b);
}
template <class T> T saturating_sum(T a, T b) {
  if (b < 0) return a < least<T> - b ? least<T> : T(a + b);
  return a > greatest<T> - b ? greatest<T> : T(a + b);
}
template <class T> T saturating_difference(T a, T b) {
  if (b < 0) return a > greatest<T> + b ? greatest<T> : T(a - b);
  return a < least<T> + b ? least<T> : T(a - b);
}
template <class To, class From> To saturate(From x) {
  if (x < 0) return (long long)x < (long long)least<To> ? least<To> : To(x);
  return u64(x) > u64(greatest<To>) ? greatest<To> : To(x);
}
template <class To, class Real> To saturate_real(Real x) {
  if (x != x) return 0;
  return x <= Real(least<To>) ? least<To> : x >= Real(greatest<To>) ? greatest<To> : To(x);
}
template <class T> T select_bits(T a, T b, T mask) {
  return bit_cast<T>(Bits<sizeof(T)>(bits_of(a) & ~bits_of(mask) | bits_of(b) & bits_of(mask)));
}

// Signs are set on the bits, because the hardware's own instructions may replace a NaN.
template <class T> T sign_bit() { return bit_cast<T>(least<Signed<T>>); }
template <class T> T with_sign(T x, T sign) { return select_bits(x, sign, sign_bit<T>()); }
template <class T> T magnitude(T x) { return with_sign(x, T{}); }
template <class T> T negate(T x) {
  return bit_cast<T>(Bits<sizeof(T)>(bits_of(x) ^ bits_of(sign_bit<T>())));
}

template <class T> bool is_normal(T x) {
  constexpr int fraction_bits = sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;
  return isfinite(real(x)) && bits_of(magnitude(x)) >> fraction_bits != 0;
}
template <class T> T next_after(T x, T towards) {
  using Word = Bits<sizeof(T)>;
  if (x != x || towards != towards) return T(x + towards);
  if (x == towards) return towards;
  if (x == 0) return with_sign(bit_cast<T>(Word(1)), towards);
  return bit_cast<T>(Word(bits_of(x) + ((x < towards) == (x > 0) ? 1 : -1)));
}

inline float fused(float a, float b, float c) { return fmaf(a, b, c); }
inline double fused(double a, double b, double c) { return fma(a, b, c); }
inline Half fused(Half a, Half b, Half c) {
  asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(c.raw) : "h"(a.raw), "h"(b.raw));
  return c;
}

template <class T> T root(T x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return infinity() - infinity();
  T size = pow(fabs(x), T(1) / n);
  return n % 2 == 0 ? size : copysign(size, x);
}
template <class T> T by_magnitude(T a, T b, bool largest) {
  if (fabs(a) > fabs(b)) return largest ? a : b;
  if (fabs(b) > fabs(a)) return largest ? b : a;
  return largest ? fmax(a, b) : fmin(a, b);
}
template <class T> T split_whole(T x, Pointer whole) {
  store(whole, T(trunc(real(x))));
  return with_sign(T(isinf(real(x)) ? 0 : x - trunc(real(x))), x);
}
template <class T> T split_floor(T x, Pointer whole) {
  store(whole, T(floor(real(x))));
  if (x != x || x == 0) return x;
  if (isinf(real(x))) return with_sign(T{}, x);
  return T(fmin(x - floor(real(x)), real(next_after(T(1), T{}))));
}
template <class T> T smooth(T t) {
  t = fmin(fmax(t, T(0)), T(1));
  return t * t * (3 - 2 * t);
}
template <class T, int N> auto dot(Vector<T, N> a, Vector<T, N> b) {
  auto sum = a.e[0] * b.e[0];
  for (int i = 1; i < N; i++) sum += a.e[i] * b.e[i];
  return sum;
}

