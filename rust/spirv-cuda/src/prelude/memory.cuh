// Loads, stores and atomics.

template <class T, class Index> Pointer advance(Pointer p, Index i) {
  return Pointer((T*)p + as_signed(i));
}
template <class T> T load(Pointer p) { return *(T*)p; }
template <class T> void store(Pointer p, T x) { *(T*)p = x; }
// Valid until the end of the caller's statement.
template <class T> Pointer temporary(T&& x) { return Pointer(&x); }

// For memory that is volatile, or aligned only as a Word.
template <class T, class Word> struct Words { Bits<sizeof(Word)> e[sizeof(T) / sizeof(Word)]; };
template <class T, class Word> T load_words(Pointer p) {
  Words<T, Word> words;
  for (u32 i = 0; i < sizeof(T) / sizeof(Word); i++) words.e[i] = ((Word*)p)[i];
  return bit_cast<T>(words);
}
template <class T, class Word> void store_words(Pointer p, T x) {
  auto words = bit_cast<Words<T, Word>>(x);
  for (u32 i = 0; i < sizeof(T) / sizeof(Word); i++) ((Word*)p)[i] = words.e[i];
}

template <class T, int N> Vector<T, N> load_lanes(Vector<T, N> v, Pointer p, u64 offset) {
  for (int i = 0; i < N; i++) v.e[i] = ((T*)p)[offset * N + i];
  return v;
}
template <class T, int N> void store_lanes(Vector<T, N> v, Pointer p, u64 offset) {
  for (int i = 0; i < N; i++) ((T*)p)[offset * N + i] = v.e[i];
}

// Each operation answers the old value. CUDA has only compare-and-swap for 16 bits.
#define NATIVE(operation, x, combined)                                     \
  if constexpr (sizeof(T) == 2) return update([=](T old) { return T(combined); }); \
  else if constexpr (System) return operation##_system((decltype(x)*)p, x); \
  else return operation((decltype(x)*)p, x)

template <class T, bool System> struct Atomic {
  using Word = Bits<sizeof(T)>;
  Pointer p;

  T get() { return load_words<T, volatile Word>(p); }
  void set(T x) { store_words<T, volatile Word>(p, x); }
  T replace(T expected, T x) {
    if constexpr (System && sizeof(T) > 2)
      return bit_cast<T>(atomicCAS_system((Word*)p, bits_of(expected), bits_of(x)));
    else
      return bit_cast<T>(atomicCAS((Word*)p, bits_of(expected), bits_of(x)));
  }
  template <class F> T update(F f) {
    for (T old = get();;) {
      T seen = replace(old, f(old));
      if (bits_of(seen) == bits_of(old)) return old;
      old = seen;
    }
  }
  T exchange(T x) { return bit_cast<T>(Atomic<Word, System>{p}.exchange_word(bits_of(x))); }
  T exchange_word(T x) { NATIVE(atomicExch, x, x); }
  T add(T x) { NATIVE(atomicAdd, x, old + x); }
  T bit_and(T x) { NATIVE(atomicAnd, x, old & x); }
  T bit_or(T x) { NATIVE(atomicOr, x, old | x); }
  T bit_xor(T x) { NATIVE(atomicXor, x, old ^ x); }
  // U is T, or its signed twin.
  template <class U> T lower(U x) { NATIVE(atomicMin, x, U(old) < x ? U(old) : x); }
  template <class U> T raise(U x) { NATIVE(atomicMax, x, U(old) > x ? U(old) : x); }
};

#undef NATIVE

// Waits until the previous grid has finished and its writes are visible, and only then lets the
// next one be set up: at most one grid of a chain holds its place on the card while it waits.
inline void follow_previous_grid(u32 next_starts_early) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("{ .reg .pred early; setp.ne.u32 early, %0, 0;"
               "  @early griddepcontrol.launch_dependents; }" ::"r"(next_starts_early));
#endif
}

