#pragma once

#include <algorithm>
#include <type_traits>

#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/lens.hpp>
#include <cofacet/linalg/dense_product.hpp>

namespace cofacet::detail {

template <class Real>
[[nodiscard]] const kernels::LensKernels<Real>& lens_kernels() {
  if constexpr (std::is_same_v<Real, float>) {
    return kernels::active().lens->floats;
  } else {
    return kernels::active().lens->doubles;
  }
}

template <class Real>
kernels::DenseProduct<Real> product_of(Strided<Real> a, Strided<Real> b, Real* out,
                                       bool accumulate) {
  return {.a = {a.data, a.row_step, a.col_step},
          .b = {b.data, b.row_step, b.col_step},
          .out = out,
          .out_step = b.cols,
          .rows = a.rows,
          .depth = a.cols,
          .cols = b.cols,
          .accumulate = accumulate};
}

/// Work is counted in vector instructions, roughly. Less than this is not worth a second thread.
inline constexpr Index kThreadedWork = Index{1} << 16;
/// About what one task should hold.
inline constexpr Index kTaskWork = Index{1} << 14;

/// Calls `body(begin, end)` on ranges that cover [0, count), which depend only on `count` and on
/// the `work` of it all. It allocates nothing, and small jobs stay on the calling thread.
template <class Body>
void for_blocks(Index count, Index work, Monitor& monitor, const Body& body, Index multiple = 1) {
  if (work < kThreadedWork || count <= multiple) return body(0, count);
  const Index grain = ceil_div(ceil_div(count, work / kTaskWork), multiple) * multiple;
  const auto block = [&](Index task) { body(task * grain, std::min(count, (task + 1) * grain)); };
  parallel_for(ceil_div(count, grain), get_threads(), monitor,
               [&block](Index task, int /*worker*/) { block(task); });
}

}  // namespace cofacet::detail
