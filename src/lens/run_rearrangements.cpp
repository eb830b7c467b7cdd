#include <cmath>
#include <limits>
#include <numeric>

#include <cofacet/core/errors.hpp>

#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

/// Copies between `part` and a block of `whole` that starts at `offset`; in reverse, their
/// gradients.
template <class Real>
void move_block(const Call<Real>& call, Slot<Real>& whole, Slot<Real>& part, Index offset,
                bool into_part, bool gradients) {
  Real* const block =
      (gradients ? (into_part ? whole.gradient : whole.sum()) : whole.value) + offset;
  Real* const piece = gradients ? part.gradient : part.value;
  const kernels::Operand<Real> from{into_part ? block : piece, (into_part ? whole : part).cols(),
                                    1};
  call.kernels.combine({.op = kernels::Arithmetic::first,
                        .a = from,
                        .b = from,
                        .factor = 1,
                        .out = into_part ? piece : block,
                        .out_step = (into_part ? part : whole).cols(),
                        .rows = part.rows(),
                        .cols = part.cols(),
                        .accumulate = gradients && (!into_part || part.accumulates())});
}

template <class Real>
void join(const Call<Real>& call, bool reverse) {
  Index offset = 0;
  for (const Index input : call.step.inputs) {
    Slot<Real>& part = call.slots[input];
    if (!reverse || part.gradient != nullptr)
      move_block(call, call.out, part, offset, reverse, reverse);
    offset += call.step.op == Op::join_rows ? part.size() : part.cols();
  }
}

template <class Real>
void slice(const Call<Real>& call, bool reverse) {
  const Index offset = call.number(0) * (call.step.op == Op::slice_rows ? call.out.cols() : 1);
  move_block(call, call.in(0), call.out, offset, !reverse, reverse);
}

template <class Real>
void gather_forward(const Call<Real>& call) {
  const Slot<Real>& x = call.in(0);
  const SparseIndex* indices = call.in(1).integers;
  SparseIndex largest = -1;
  for (Index i = 0, count = call.out.rows(); i < count; ++i)
    largest = std::max(largest, indices[i]);
  if (largest >= x.rows()) reject("index ", largest, " is beyond its ", x.rows(), " rows.");
  const Index work = vectors_in(4 * call.out.rows(), x.cols());
  for_blocks(call.out.rows(), work, call.monitor, [&](Index begin, Index end) {
    call.kernels.gather_rows(x.value, indices + begin, end - begin, x.cols(),
                             call.out.value + begin * x.cols());
  });
}

template <class Real>
void find_top_rows(const Call<Real>& call, SparseIndex* top) {
  const Slot<Real>& x = call.in(0);
  const SparseIndex* offsets = call.in(1).integers;
  const Index k = call.number(0);
  const auto key = [values = x.value, cols = x.cols()](Index row, Index col) {
    const Real value = values[row * cols + col];
    return std::isnan(value) ? -std::numeric_limits<Real>::infinity() : value;
  };
  const auto before = [&, last = x.cols() - 1](SparseIndex a, SparseIndex b) {
    for (Index col = last; col >= 0; --col) {
      if (key(a, col) != key(b, col)) return key(a, col) > key(b, col);
    }
    return a < b;
  };
  SparseIndex* order = room(call.work.order, x.rows());
  std::iota(order, order + x.rows(), 0);
  for_blocks(call.in(1).rows(), 64 * x.rows(), call.monitor, [&](Index begin, Index end) {
    for (Index g = begin; g < end; ++g) {
      SparseIndex* first = order + offsets[g];
      const Index count = offsets[g + 1] - offsets[g];
      const Index taken = std::min(k, count);
      if (count > 2 * k) std::nth_element(first, first + k, first + count, before);
      std::sort(first, first + (count > 2 * k ? k : count), before);
      std::fill_n(std::copy_n(first, taken, top + g * k), k - taken, -1);
    }
  });
}

void number_segments(const SparseIndex* offsets, Index count, SparseIndex* ids) {
  for (SparseIndex g = 0; g < count; ++g) std::fill(ids + offsets[g], ids + offsets[g + 1], g);
}

template <class Real>
const SparseIndex* find_integers(const Call<Real>& call) {
  const Slot<Real>& x = call.in(0);
  const Op op = call.step.op;
  if (op == Op::entry_columns) return x.pattern->columns.data();
  if (op == Op::row_segments) return x.pattern->starts.data();
  SparseIndex* out = room(call.out.own_integers, call.out.rows() + 1);
  if (op == Op::top_k) {
    find_top_rows(call, out);
  } else if (op == Op::even_segments) {
    for (Index g = 0; g <= call.out.rows(); ++g)
      out[g] = static_cast<SparseIndex>(g * call.number(0));
  } else {
    number_segments(op == Op::segment_ids ? x.integers : x.pattern->starts.data(), x.rows(), out);
  }
  return out;
}

/// Calls `body(entry, its place in the dense matrix)`.
template <class Real, class Body>
void for_entries(const Slot<Real>& sparse, const Body& body) {
  const SparsePattern& pattern = *sparse.pattern;
  for (Index row = 0; row < sparse.rows(); ++row) {
    for (Index k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
      body(k, row * sparse.cols() + pattern.columns[k]);
    }
  }
}

}  // namespace

template <class Real>
void Rearrangements<Real>::forward(const Call<Real>& call) {
  Slot<Real>& out = call.out;
  const Slot<Real>& x = call.in(0);
  if (const Index viewed = viewed_input(call.step.op); viewed >= 0) {
    out.value = call.in(viewed).value;
    out.pattern = x.pattern;
    return;
  }
  switch (call.step.op) {
    case Op::gather:
      return gather_forward(call);
    case Op::join_columns:
    case Op::join_rows:
      return join(call, false);
    case Op::slice_columns:
    case Op::slice_rows:
      return slice(call, false);
    case Op::to_dense:
      std::fill_n(out.value, out.size(), Real{0});
      return for_entries(x, [&](Index k, Index place) { out.value[place] += x.value[k]; });
    default:
      out.integers = find_integers(call);
  }
}

template <class Real>
void Rearrangements<Real>::reverse(const Call<Real>& call) {
  const Slot<Real>& out = call.out;
  Slot<Real>& x = call.in(0);
  switch (call.step.op) {
    case Op::gather:
      return call.kernels.scatter_rows(out.gradient, call.in(1).integers, out.rows(), out.cols(),
                                       x.sum());
    case Op::join_columns:
    case Op::join_rows:
      return join(call, true);
    case Op::slice_columns:
    case Op::slice_rows:
      return slice(call, true);
    case Op::to_dense:
      return for_entries(
          x, [&, sums = x.sum()](Index k, Index place) { sums[k] += out.gradient[place]; });
    default:
      Entrywise<Real>::pass_back(call, call.step.shape, out.gradient, 1,
                                 call.in(viewed_input(call.step.op)));
  }
}

template struct Rearrangements<float>;
template struct Rearrangements<double>;

}  // namespace cofacet::nn::detail
