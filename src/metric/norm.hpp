#pragma once

#include <algorithm>
#include <cmath>

#include <cofacet/kernels/kernels.hpp>

namespace cofacet::detail {

/// The norm of `difference(0)`, `difference(1)`, ..., rounded exactly as the kernels round it.
template <class Difference>
double combine(kernels::Norm norm, Index dimension, const Difference& difference) {
  double total = 0;
  for (Index k = 0; k < dimension; ++k) {
    const double size = std::abs(difference(k));
    if (norm == kernels::Norm::sum_of_squares) {
      total += size * size;
    } else {
      total = norm == kernels::Norm::sum ? total + size : std::max(total, size);
    }
  }
  return total;
}

}  // namespace cofacet::detail
