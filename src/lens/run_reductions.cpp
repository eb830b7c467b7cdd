#include <cmath>
#include <limits>

#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

using kernels::Activation;
using kernels::Arithmetic;

/// Calls `body(first, end, stride)` for each group of entries that a softmax normalises.
template <class Real, class Body>
void for_groups(const Call<Real>& call, const Body& body) {
  const Index cols = call.out.cols();
  const bool by_rows = call.step.op != Op::segment_softmax;
  const SparseIndex* offsets = by_rows ? nullptr : call.in(1).integers;
  const Index groups = (by_rows ? call.out : call.in(1)).rows();
  for_blocks(groups, 2 * call.out.size(), call.monitor, [&](Index begin, Index end) {
    for (Index g = begin; g < end; ++g) {
      if (by_rows) body(g * cols, (g + 1) * cols, 1);
      for (Index col = 0; !by_rows && col < cols; ++col) {
        body(offsets[g] * cols + col, offsets[g + 1] * cols, cols);
      }
    }
  });
}

template <class Real>
void softmax_forward(const Call<Real>& call) {
  const Real* x = call.in(0).value;
  Real* y = call.out.value;
  const bool logarithmic = call.step.op == Op::log_softmax;
  Real* shares = logarithmic ? room(call.out.notes, call.out.size()) : y;
  for_groups(call, [=](Index first, Index end, Index stride) {
    Real top = -std::numeric_limits<Real>::infinity();
    for (Index i = first; i < end; i += stride) top = std::max(top, x[i]);
    for (Index i = first; i < end; i += stride) y[i] = x[i] - top;
  });
  Entrywise<Real>::activate(call, Activation::exp, y, shares, call.out.size());
  for_groups(call, [=](Index first, Index end, Index stride) {
    Real sum = 0;
    for (Index i = first; i < end; i += stride) sum += shares[i];
    const Real inverse = 1 / sum;
    for (Index i = first; i < end; i += stride) shares[i] *= inverse;
    if (!logarithmic) return;
    const Real shift = std::log(sum);
    for (Index i = first; i < end; i += stride) y[i] -= shift;
  });
}

template <class Real>
void softmax_reverse(const Call<Real>& call) {
  const bool logarithmic = call.step.op == Op::log_softmax;
  const Real* shares = logarithmic ? call.out.notes.data() : call.out.value;
  const Real* g = call.out.gradient;
  Real* dx = call.in(0).sum();
  for_groups(call, [=](Index first, Index end, Index stride) {
    Real sum = 0;
    for (Index i = first; i < end; i += stride) sum += logarithmic ? g[i] : g[i] * shares[i];
    for (Index i = first; i < end; i += stride) {
      dx[i] += logarithmic ? g[i] - shares[i] * sum : shares[i] * (g[i] - sum);
    }
  });
}

/// A single row, such as the rest of an epoch, has no spread, so it takes the running statistics.
template <class Real>
bool measures_batch(const Call<Real>& call) {
  return call.work.training && call.out.rows() > 1;
}

/// The notes hold the inverse standard deviations, and then room for two more rows.
template <class Real>
void standardize_forward(const Call<Real>& call) {
  const ValueShape& shape = call.step.shape;
  const Index cols = shape.cols;
  const Real* x = call.in(0).value;
  Real* y = call.out.value;
  Real* scales = room(call.out.notes, 3 * cols);
  Real* const kept_mean = call.in(1).value;
  Real* const kept_variance = call.in(2).value;
  const bool measures = measures_batch(call);
  Real* mean = measures ? scales + cols : kept_mean;
  Real* variance = measures ? scales + 2 * cols : kept_variance;
  const auto rows = static_cast<Real>(shape.rows);
  std::fill_n(scales, 3 * cols, Real{0});
  if (measures) call.kernels.add_rows(x, shape.rows, cols, 1 / rows, mean);
  Entrywise<Real>::combine(call, shape, Arithmetic::subtract, repeated(x, shape), {mean, 0, 1}, y);
  const auto centred = repeated(y, shape);
  if (measures) {
    Real* squares = room(call.work.first, call.out.size());
    Entrywise<Real>::combine(call, shape, Arithmetic::multiply, centred, centred, squares);
    call.kernels.add_rows(squares, shape.rows, cols, 1 / rows, variance);
    const auto momentum = static_cast<Real>(call.step.attributes[0]);
    for (Index j = 0; j < cols; ++j) {
      kept_mean[j] += momentum * (mean[j] - kept_mean[j]);
      kept_variance[j] += momentum * (variance[j] * rows / (rows - 1) - kept_variance[j]);
    }
  }
  for (Index j = 0; j < cols; ++j) {
    scales[j] = static_cast<Real>(1 / std::sqrt(variance[j] + call.step.attributes[1]));
  }
  Entrywise<Real>::combine(call, shape, Arithmetic::multiply, centred, {scales, 0, 1}, y);
}

template <class Real>
void standardize_reverse(const Call<Real>& call) {
  const ValueShape& shape = call.step.shape;
  const Index cols = shape.cols;
  Real* scales = call.out.notes.data();
  auto g = repeated(call.out.gradient, shape);
  if (measures_batch(call)) {
    const auto y = repeated(call.out.value, shape);
    const Real share = 1 / static_cast<Real>(shape.rows);
    Real* const mean = scales + cols;
    Real* const along = scales + 2 * cols;
    Real* rest = room(call.work.first, call.out.size());
    std::fill_n(mean, 2 * cols, Real{0});
    call.kernels.add_rows(g.data, shape.rows, cols, share, mean);
    Entrywise<Real>::combine(call, shape, Arithmetic::multiply, g, y, rest);
    call.kernels.add_rows(rest, shape.rows, cols, share, along);
    Entrywise<Real>::combine(call, shape, Arithmetic::subtract, g, {mean, 0, 1}, rest);
    Entrywise<Real>::combine(call, shape, Arithmetic::multiply, y, {along, 0, 1}, rest, true, -1);
    g = repeated(rest, shape);
  }
  Slot<Real>& x = call.in(0);
  Entrywise<Real>::combine(call, shape, Arithmetic::multiply, g, {scales, 0, 1}, x.gradient,
                           x.accumulates());
}

/// Calls `body(segment, its first row, its rows)`.
template <class Real, class Body>
void for_segments(const Call<Real>& call, const Body& body) {
  const SparseIndex* offsets = call.in(1).integers;
  for_blocks(call.out.rows(), call.in(0).size() / 2, call.monitor, [&](Index begin, Index end) {
    for (Index g = begin; g < end; ++g) {
      if (offsets[g + 1] > offsets[g]) body(g, offsets[g], offsets[g + 1] - offsets[g]);
    }
  });
}

/// One over the number of terms for a mean, and 1 for a sum.
template <class Real>
Real weight_of(Op op, Index terms) {
  const bool averages = op == Op::mean || op == Op::mean_rows || op == Op::segment_mean;
  return averages && terms > 0 ? 1 / static_cast<Real>(terms) : 1;
}

template <class Real>
void segments_forward(const Call<Real>& call) {
  const Index cols = call.out.cols();
  std::fill_n(call.out.value, call.out.size(), Real{0});
  for_segments(call, [&](Index g, Index first, Index rows) {
    const Real* x = call.in(0).value + first * cols;
    Real* y = call.out.value + g * cols;
    if (call.step.op != Op::segment_max) {
      return call.kernels.add_rows(x, rows, cols, weight_of<Real>(call.step.op, rows), y);
    }
    std::copy_n(x, cols, y);
    for (Index row = 1; row < rows; ++row) {
      for (Index j = 0; j < cols; ++j) {
        const Real entry = x[row * cols + j];
        y[j] = entry > y[j] || std::isnan(entry) ? entry : y[j];
      }
    }
  });
}

template <class Real>
void segments_reverse(const Call<Real>& call) {
  const Index cols = call.out.cols();
  Real* sums = call.in(0).sum();
  for_segments(call, [&](Index g, Index first, Index rows) {
    const Real* gradient = call.out.gradient + g * cols;
    Real* dx = sums + first * cols;
    if (call.step.op != Op::segment_max) {
      return call.kernels.combine({Arithmetic::first,
                                   {gradient, 0, 1},
                                   {gradient, 0, 1},
                                   weight_of<Real>(call.step.op, rows),
                                   dx,
                                   cols,
                                   rows,
                                   cols,
                                   true});
    }
    const Real* x = call.in(0).value + first * cols;
    for (Index j = 0; j < cols; ++j) {
      Index row = 0;
      while (row + 1 < rows && x[row * cols + j] != call.out.value[g * cols + j]) ++row;
      dx[row * cols + j] += gradient[j];
    }
  });
}

template <class Real>
Real weight_of(const Call<Real>& call) {
  const Slot<Real>& x = call.in(0);
  return weight_of<Real>(call.step.op, call.step.op == Op::mean ? x.size() : x.rows());
}

}  // namespace

template <class Real>
void Reductions<Real>::forward(const Call<Real>& call) {
  const Slot<Real>& x = call.in(0);
  Real* y = call.out.value;
  switch (call.step.op) {
    case Op::softmax:
    case Op::log_softmax:
    case Op::segment_softmax:
      return softmax_forward(call);
    case Op::standardize:
      return standardize_forward(call);
    case Op::sum:
    case Op::mean:
      *y = static_cast<Real>(Entrywise<Real>::total(x.value, x.size()) * weight_of(call));
      return;
    case Op::sum_rows:
    case Op::mean_rows:
      std::fill_n(y, x.cols(), Real{0});
      return call.kernels.add_rows(x.value, x.rows(), x.cols(), weight_of(call), y);
    case Op::sum_columns:
      return for_blocks(x.rows(), x.size(), call.monitor, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          y[row] = static_cast<Real>(Entrywise<Real>::total(x.value + row * x.cols(), x.cols()));
        }
      });
    default:
      return segments_forward(call);
  }
}

template <class Real>
void Reductions<Real>::reverse(const Call<Real>& call) {
  switch (call.step.op) {
    case Op::softmax:
    case Op::log_softmax:
    case Op::segment_softmax:
      return softmax_reverse(call);
    case Op::standardize:
      return standardize_reverse(call);
    case Op::segment_sum:
    case Op::segment_mean:
    case Op::segment_max:
      return segments_reverse(call);
    default:
      break;
  }
  Slot<Real>& x = call.in(0);
  const auto g = repeated(call.out.gradient, call.step.shape);
  Entrywise<Real>::combine(call, *x.shape, Arithmetic::first, g, g, x.gradient, x.accumulates(),
                           weight_of(call));
}

template struct Reductions<float>;
template struct Reductions<double>;

}  // namespace cofacet::nn::detail
