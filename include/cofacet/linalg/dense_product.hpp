#pragma once

#include <cofacet/core/index.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// A matrix in the caller's memory: entry (i, j) is data[i * row_step + j * col_step].
template <class Real>
struct Strided {
  const Real* data;
  Index rows;
  Index cols;
  Index row_step = cols;
  Index col_step = 1;

  [[nodiscard]] Strided transposed() const { return {data, cols, rows, col_step, row_step}; }
};

/// out = a b, or out += a b, where `out` is row-major. Real is float or double. Large products run
/// on all threads, with the same result on any number. `scratch` grows as needed; keep it between
/// calls, and they allocate nothing.
/// @throws std::invalid_argument unless a.cols == b.rows.
template <class Real>
void dense_product(Strided<Real> a, Strided<Real> b, Real* out, bool accumulate,
                   Buffer<Real>& scratch, Monitor& monitor);

}  // namespace cofacet
