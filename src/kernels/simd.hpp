#pragma once

// The vector types of the instruction set being compiled, and the few operations on them that the
// compiler has no portable spelling for.
//
// Everything in this folder but dispatch.cpp is built once for each instruction set, inside the
// namespace COFACET_ISA. It must call no inline function from outside that namespace, the standard
// library's included: the linker keeps one copy of those, which an older processor may not run.

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include <cofacet/kernels/kernels.hpp>

namespace cofacet::kernels::COFACET_ISA {

#if defined(__AVX512F__)
inline constexpr int kBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kBytes = 32;
#else
inline constexpr int kBytes = 16;
#endif

using Doubles [[gnu::vector_size(kBytes)]] = double;
using Keys [[gnu::vector_size(kBytes)]] = Key;
using Words [[gnu::vector_size(kBytes), gnu::may_alias]] = Word;
inline constexpr Index kWideLanes = kBytes / 8;
inline constexpr Index kKeyLanes = kBytes / 4;

template <class Vector, class Item>
Vector load(const Item* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector, class Item>
void store(Item* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <class Vector>
Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}

template <class Vector>
Vector smaller(Vector a, Vector b) {
  return a < b ? a : b;
}

// Each of these gives one bit a lane.
#if defined(__AVX512F__)
inline Word at_most(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
inline Word at_most(Keys a, Keys b) { return _mm512_cmple_epu32_mask(__m512i(a), __m512i(b)); }
inline Word nonzero(Words a) { return _mm512_test_epi64_mask(__m512i(a), __m512i(a)); }
#elif defined(__AVX2__)
inline Word at_most(Doubles a, Doubles b) { return _mm256_movemask_pd(__m256d(a <= b)); }
inline Word at_most(Keys a, Keys b) { return _mm256_movemask_ps(__m256(a <= b)); }
inline Word nonzero(Words a) { return _mm256_movemask_pd(__m256d(a == 0)) ^ 15; }
#else
template <int Lanes, class Mask>
Word lane_bits(Mask mask) {
#if defined(__SSE2__)
  return Lanes == 2 ? _mm_movemask_pd(__m128d(mask)) : _mm_movemask_ps(__m128(mask));
#else
  Word bits = 0;
  for (int lane = 0; lane < Lanes; ++lane) bits |= mask[lane] & (1 << lane);
  return bits;
#endif
}
inline Word at_most(Doubles a, Doubles b) { return lane_bits<2>(a <= b); }
inline Word at_most(Keys a, Keys b) { return lane_bits<4>(a <= b); }
inline Word nonzero(Words a) { return Word{a[0] != 0} | Word{a[1] != 0} << 1; }
#endif

inline int lowest_bit(Word word) { return __builtin_ctzll(word); }

}  // namespace cofacet::kernels::COFACET_ISA
