#include "lens_lanes.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

/// Some columns of a few rows of a sparse product, which are summed side by side in registers.
template <class Real, int Rows, int Vectors, bool Placed>
[[gnu::always_inline]] inline void multiply_sparse_rows(const SparseProduct<Real>& product,
                                                        Index col, const Part<Real>& last,
                                                        Index first) {
  using Vector = Lanes<Real>;
  constexpr Index kLast = (Vectors - 1) * kLanes<Real>;
  const auto row = [&](int r) -> Index {
    return product.order != nullptr ? product.order[first + r] : first + r;
  };
  Vector sums[Rows][Vectors] = {};
  const auto add_entry = [&](int r, Index k) __attribute__((always_inline)) {
    const Vector factor = spread(product.values[Placed ? product.places[k] : k]);
    const Real* line = product.x + col + product.columns[k] * product.cols;
#pragma GCC unroll 4
    for (int v = 0; v + 1 < Vectors; ++v) {
      sums[r][v] = fused(factor, load<Vector>(line + v * kLanes<Real>), sums[r][v]);
    }
    sums[r][Vectors - 1] = fused(factor, last.get(line + kLast), sums[r][Vectors - 1]);
  };
  Index starts[Rows];
  Index common = Rows > 1 ? Index{1} << 31 : 0;
#pragma GCC unroll 4
  for (int r = 0; r < Rows; ++r) {
    starts[r] = product.starts[row(r)];
    common = least(common, product.starts[row(r) + 1] - starts[r]);
  }
  for (Index k = 0; k < common; ++k) {
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) add_entry(r, starts[r] + k);
  }
#pragma GCC unroll 4
  for (int r = 0; r < Rows; ++r) {
    for (Index k = starts[r] + common, stop = product.starts[row(r) + 1]; k < stop; ++k)
      add_entry(r, k);
    Real* const out = product.out + row(r) * product.cols + col;
#pragma GCC unroll 4
    for (int v = 0; v + 1 < Vectors; ++v) {
      if (product.accumulate) sums[r][v] += load<Vector>(out + v * kLanes<Real>);
      store(out + v * kLanes<Real>, sums[r][v]);
    }
    if (product.accumulate) sums[r][Vectors - 1] += last.get(out + kLast);
    last.put(out + kLast, sums[r][Vectors - 1]);
  }
}

template <class Real, int Vectors, bool Placed>
[[gnu::noinline]] void multiply_sparse(const SparseProduct<Real> product, Index col, Index begin,
                                       Index end) {
  const Part<Real> last(product.cols - col - (Vectors - 1) * kLanes<Real>);
  if constexpr (Vectors <= 2) {
    for (; product.order != nullptr && begin + 4 <= end; begin += 4) {
      multiply_sparse_rows<Real, 4, Vectors, Placed>(product, col, last, begin);
    }
  }
  constexpr Index kAhead = 48 / Vectors;
  for (Index fetched = product.prefetch ? product.starts[begin] : 0; begin < end; ++begin) {
    const Index due =
        product.prefetch ? least(product.starts[begin + 1] + kAhead, product.starts[end]) : 0;
    for (; fetched < due; ++fetched) {
      const Real* line = product.x + col + product.columns[fetched] * product.cols;
      for (int v = 0; v < Vectors; ++v) __builtin_prefetch(line + v * kLanes<Real>, 0, 2);
    }
    multiply_sparse_rows<Real, 1, Vectors, Placed>(product, col, last, begin);
  }
}

template <class Real, bool Placed>
void multiply_sparse_columns(const SparseProduct<Real>& product, Index begin, Index end) {
  for (Index col = 0; col < product.cols; col += 4 * kLanes<Real>) {
    switch ((product.cols - col - 1) / kLanes<Real>) {
      case 0:
        multiply_sparse<Real, 1, Placed>(product, col, begin, end);
        break;
      case 1:
        multiply_sparse<Real, 2, Placed>(product, col, begin, end);
        break;
      case 2:
        multiply_sparse<Real, 3, Placed>(product, col, begin, end);
        break;
      default:
        multiply_sparse<Real, 4, Placed>(product, col, begin, end);
    }
  }
}

/// Whole vectors and then one `last`, of each row of the slices [begin, end).
template <class Real, int Vectors, class Last>
[[gnu::noinline]] void multiply_slices(const SlicedProduct<Real> product, const Real* values,
                                       const Last last, Index begin, Index end) {
  using Vector = typename Last::Vector;
  constexpr int kRows = kBytes == 64 ? kSliceRows : kSliceRows / Vectors;  // To fit the registers.
  const auto get = [=](const Real* line, int v) {
    return v + 1 < Vectors ? load<Vector>(line + v * kLanes<Real>)
                           : last.get(line + v * kLanes<Real>);
  };
  const auto put = [=](Index row, int v, Vector sum, bool accumulate) {
    Real* const line = product.out + row * product.cols;
    if (accumulate) sum += get(line, v);
    v + 1 < Vectors ? store(line + v * kLanes<Real>, sum) : last.put(line + v * kLanes<Real>, sum);
  };
  const std::int32_t* columns = product.columns + product.starts[begin];
  for (Index slice = begin; slice < end; ++slice) {
    const Index entries = product.starts[slice + 1] - product.starts[slice];
    const std::int32_t* const rows = product.rows + slice * kSliceRows;
    for (Index first = 0; first < kSliceRows; first += kRows) {
      Vector sums[kRows][Vectors] = {};
      for (Index k = first; k < entries; k += kSliceRows) {
#pragma GCC unroll 8
        for (int r = 0; r < kRows; ++r) {
          const Vector factor = values[k + r] - Vector{};
          const Real* line = product.x + columns[k + r] * product.cols;
#pragma GCC unroll 2
          for (int v = 0; v < Vectors; ++v) sums[r][v] = fused(factor, get(line, v), sums[r][v]);
        }
      }
#pragma GCC unroll 2
      for (int v = 0; v < Vectors; ++v) {
        if (rows[1] == kSharedRow) {
#pragma GCC unroll 8
          for (int r = 1; r < kRows; ++r) sums[0][v] += sums[r][v];
          put(rows[0], v, sums[0][v], product.accumulate || first > 0);
          continue;
        }
#pragma GCC unroll 8
        for (int r = 0; r < kRows; ++r) {
          if (rows[first + r] >= 0) put(rows[first + r], v, sums[r][v], product.accumulate);
        }
      }
    }
    columns += entries;
    values += entries;
  }
}

/// The sums of neighbouring lanes: those of `a`, and then those of `b`.
template <class Vector>
Vector pair_sums(Vector a, Vector b) {
  constexpr int kCount = sizeof(Vector) / sizeof(a[0]);
  const auto every_other = [=]<int S>() {
    if constexpr (kCount == 2) {
      return __builtin_shufflevector(a, b, S, S + 2);
    } else if constexpr (kCount == 4) {
      return __builtin_shufflevector(a, b, S, S + 2, S + 4, S + 6);
    } else if constexpr (kCount == 8) {
      return __builtin_shufflevector(a, b, S, S + 2, S + 4, S + 6, S + 8, S + 10, S + 12, S + 14);
    } else {
      return __builtin_shufflevector(a, b, S, S + 2, S + 4, S + 6, S + 8, S + 10, S + 12, S + 14,
                                     S + 16, S + 18, S + 20, S + 22, S + 24, S + 26, S + 28,
                                     S + 30);
    }
  };
  return every_other.template operator()<0>() + every_other.template operator()<1>();
}

/// Over one part of the rows. It takes as many entries at a time as that has lanes.
template <class Real, class Piece>
void add_dots(const std::int32_t* rows, const std::int32_t* columns, const Real* a, const Real* b,
              Index cols, Real* out, Index count, const Piece part) {
  using Vector = typename Piece::Vector;
  constexpr int kCount = sizeof(Vector) / sizeof(Real);
  const auto terms = [=](Index k) {
    return part.get(a + rows[k] * cols) * part.get(b + columns[k] * cols);
  };
  Index first = 0;
  for (; first + kCount <= count; first += kCount) {
    Vector sums[kCount];
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) sums[i] = terms(first + i);
#pragma GCC unroll 4
    for (int left = kCount / 2; left > 0; left /= 2) {
#pragma GCC unroll 8
      for (Index i = 0; i < left; ++i) sums[i] = pair_sums(sums[2 * i], sums[2 * i + 1]);
    }
    store(out + first, load<Vector>(out + first) + sums[0]);
  }
  for (; first < count; ++first) {
    Vector sum = terms(first);
    for (int left = kCount / 2; left > 0; left /= 2) sum = pair_sums(sum, sum);
    out[first] += sum[0];
  }
}

}  // namespace

template <class Real>
void LensSparse<Real>::sparse_product(const SparseProduct<Real>& product, Index begin, Index end) {
  if (product.places != nullptr) return multiply_sparse_columns<Real, true>(product, begin, end);
  multiply_sparse_columns<Real, false>(product, begin, end);
}

template <class Real>
void LensSparse<Real>::sliced_product(const SlicedProduct<Real>& product, const Real* values,
                                      Index begin, Index end) {
  const auto from = [&](Index col) {
    SlicedProduct<Real> rest = product;
    rest.x += col;
    rest.out += col;
    return rest;
  };
  Index col = 0;
  for (; col + 2 * kLanes<Real> <= product.cols; col += 2 * kLanes<Real>) {
    multiply_slices<Real, 2>(from(col), values, Whole<Real>{}, begin, end);
  }
  for (; col < product.cols; col += kLanes<Real>) {
    with_part<Real>(least(product.cols - col, kLanes<Real>), [&](auto part) {
      multiply_slices<Real, 1>(from(col), values, part, begin, end);
    });
  }
}

template <class Real>
void LensSparse<Real>::pattern_dots(const std::int32_t* rows, const std::int32_t* columns,
                                    const Real* a, const Real* b, Index cols, Real* out,
                                    Index count) {
  constexpr Index kBlock = 64;  // Their rows stay in cache from one part to the next.
  for (Index k = 0; k < count; k += kBlock) {
    for (Index col = 0; col < cols; col += kLanes<Real>) {
      with_part<Real>(least(cols - col, kLanes<Real>), [&](auto part) {
        add_dots(rows + k, columns + k, a + col, b + col, cols, out + k, least(kBlock, count - k),
                 part);
      });
    }
  }
}

template struct LensSparse<float>;
template struct LensSparse<double>;

}  // namespace cofacet::kernels::COFACET_ISA
