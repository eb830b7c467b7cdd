#pragma once

// What the lens kernels share: vectors that are only partly used, since rows have any width.

#include <cofacet/kernels/lens.hpp>

#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {

inline Index least(Index a, Index b) { return a < b ? a : b; }

/// The first lanes of a vector. It touches no memory beyond them, and loads the others as 0.
template <class Real>
class Part {
 public:
  using Vector = Lanes<Real>;

#if defined(__AVX512F__)
  explicit Part(Index count) : mask_(_bzhi_u32(0xFFFF, least(count, kLanes<Real>))) {}
  Floats get(const float* from) const { return _mm512_maskz_loadu_ps(mask_, from); }
  Doubles get(const double* from) const { return _mm512_maskz_loadu_pd(mask_, from); }
  void put(float* to, Floats vector) const { _mm512_mask_storeu_ps(to, mask_, vector); }
  void put(double* to, Doubles vector) const { _mm512_mask_storeu_pd(to, mask_, vector); }

 private:
  __mmask16 mask_;
#else
  explicit Part(Index count) : count_(least(count, kLanes<Real>)) {}

  Vector get(const Real* from) const {
    if (count_ == kLanes<Real>) return load<Vector>(from);
#if defined(__AVX2__)
    const Ints mask = Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int>(count_ * sizeof(Real) / 4);
    return Vector(_mm256_maskload_ps(reinterpret_cast<const float*>(from), __m256i(mask)));
#else
    Vector vector{};
    for (int lane = 0; lane + 1 < kLanes<Real>; ++lane) {
      if (lane < count_) vector[lane] = from[lane];
    }
    return vector;
#endif
  }

  // AVX2's masked store is slow on AMD's processors, so this stores in pieces.
  void put(Real* to, Vector vector) const {
    if (count_ == kLanes<Real>) return store(to, vector);
    const auto* from = reinterpret_cast<const char*>(&vector);
#pragma GCC unroll 4
    for (Index piece = kLanes<Real> / 2; piece > 0; piece /= 2) {
      if ((count_ & piece) == 0) continue;
      __builtin_memcpy(to, from, piece * sizeof(Real));
      to += piece;
      from += piece * sizeof(Real);
    }
  }

 private:
  Index count_;
#endif
};

/// A whole vector, perhaps a shorter one, with the methods of a Part.
template <class Real, int Bytes = kBytes>
struct Whole {
  using Vector [[gnu::vector_size(Bytes)]] = Real;
  Vector get(const Real* from) const { return load<Vector>(from); }
  void put(Real* to, Vector vector) const { store(to, vector); }
};

/// Calls `body(offset, part)` for the vectors that cover `count` numbers.
template <class Real, class Body>
[[gnu::always_inline]] inline void for_vectors(Index count, const Body& body) {
  Index i = 0;
  for (; i + kLanes<Real> <= count; i += kLanes<Real>) body(i, Whole<Real>{});
  if (i < count) body(i, Part<Real>(count - i));
}

#if defined(__AVX512F__)
/// A Part of half a vector. Lanes that are only masked are not free: they still split cache lines,
/// and wait for the stores to the rows beside.
template <class Real>
class ShortPart {
 public:
  using Vector [[gnu::vector_size(32)]] = Real;
  explicit ShortPart(Index count) : mask_(_bzhi_u32(0xFF, count * sizeof(Real) / 4)) {}
  Vector get(const Real* from) const { return Vector(_mm256_maskz_loadu_ps(mask_, from)); }
  void put(Real* to, Vector vector) const { _mm256_mask_storeu_ps(to, mask_, __m256(vector)); }

 private:
  __mmask8 mask_;
};

inline __m256 fused(__m256 a, __m256 b, __m256 c) { return _mm256_fmadd_ps(a, b, c); }
inline __m256d fused(__m256d a, __m256d b, __m256d c) { return _mm256_fmadd_pd(a, b, c); }
#endif
#if defined(__AVX2__)
inline __m128 fused(__m128 a, __m128 b, __m128 c) { return _mm_fmadd_ps(a, b, c); }
inline __m128d fused(__m128d a, __m128d b, __m128d c) { return _mm_fmadd_pd(a, b, c); }
#endif

/// Calls `body(part)` with the cheapest part of `count` lanes, at most a vector's.
template <class Real, class Body>
[[gnu::always_inline]] inline void with_part(Index count, const Body& body) {
  if (count == kLanes<Real>) return body(Whole<Real>{});
  if (count * sizeof(Real) == 16) return body(Whole<Real, 16>{});
#if defined(__AVX512F__)
  if (count * sizeof(Real) == 32) return body(Whole<Real, 32>{});
  if (count * sizeof(Real) < 32) return body(ShortPart<Real>(count));
#endif
  body(Part<Real>(count));
}

/// Calls `body(row, offset, part)` for the vectors that cover each row of a matrix.
template <class Real, class Body>
[[gnu::always_inline]] inline void for_row_vectors(Index rows, Index cols, const Body& body) {
  if (cols > 0 && cols <= kLanes<Real>) {
    return with_part<Real>(cols, [=](auto part) {
      for (Index row = 0; row < rows; ++row) body(row, 0, part);
    });
  }
  for (Index row = 0; row < rows; ++row) {
    for_vectors<Real>(cols, [=](Index j, auto part) { body(row, j, part); });
  }
}

// The entries of LensKernels, for float and double.
template <class Real>
struct LensProducts {
  static void dense_product(const DenseProduct<Real>& product);
};

template <class Real>
struct LensSparse {
  static void sparse_product(const SparseProduct<Real>& product, Index begin, Index end);
  static void sliced_product(const SlicedProduct<Real>& product, const Real* values, Index begin,
                             Index end);
  static void pattern_dots(const std::int32_t* rows, const std::int32_t* columns, const Real* a,
                           const Real* b, Index cols, Real* out, Index count);
};

template <class Real>
struct LensFinishes {
  static void finish(const Finish<Real>& finish, const Real* in, Real* out, Index begin, Index end);
  static void unfinish(const Finish<Real>& finish, const Real* at, Real* gradient, Index begin,
                       Index end);
};

template <class Real>
struct LensWindows {
  static void slide(WindowJob job, const Sweep& sweep, const Real* image, Real* out);
  static void unslide(WindowJob job, const Sweep& sweep, const Real* image, const Real* out,
                      const Real* gradient, Real* image_gradient, bool accumulate);
};

}  // namespace cofacet::kernels::COFACET_ISA
