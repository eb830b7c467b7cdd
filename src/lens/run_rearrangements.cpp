#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>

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
Real lowest_if_nan(Real value) {
  return std::isnan(value) ? -std::numeric_limits<Real>::infinity() : value;
}

/// Rises as the value, in single precision, falls.
template <class Real>
std::uint32_t falling_key(Real value) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(lowest_if_nan(value)) + 0.F);
  return bits ^ ((bits >> 31) - 1) >> 1;
}

/// Orders rows that share a key, and come by rising number, by all their columns.
template <class Real>
void break_ties(const Slot<Real>& x, std::span<std::uint64_t> tied) {
  const auto row = [&](std::uint64_t word) { return x.value + low_half(word) * x.cols(); };
  const auto is_copy = [&](std::uint64_t word) {
    return std::memcmp(row(word), row(tied[0]), x.cols() * sizeof(Real)) == 0;
  };
  if (std::ranges::all_of(tied.subspan(1), is_copy)) return;
  std::ranges::sort(tied, [&](std::uint64_t a, std::uint64_t b) {
    for (Index col = x.cols(); col-- > 0;) {
      const Real first = lowest_if_nan(row(a)[col]);
      const Real second = lowest_if_nan(row(b)[col]);
      if (first != second) return first > second;
    }
    return a < b;
  });
}

template <class Real>
void find_top_rows(const Call<Real>& call, SparseIndex* top) {
  const Slot<Real>& x = call.in(0);
  const SparseIndex* offsets = call.in(1).integers;
  const SparseIndex* counts = call.step.inputs.size() > 2 ? call.in(2).integers : nullptr;
  std::uint64_t* order = room(call.work.order, x.rows());
  room(call.work.spare_order, x.rows());
  for (Index row = 0, cols = x.cols(); row < x.rows(); ++row) {
    order[row] = make_word(cols > 0 ? falling_key(x.value[(row + 1) * cols - 1]) : 0, row);
  }
  for (Index g = 0; g < call.in(1).rows(); ++g) {
    const std::span<std::uint64_t> words(order + offsets[g], order + offsets[g + 1]);
    sort_words(words, call.work.spare_order, call.monitor);
    SparseIndex* const last = top + call.number(0);
    for (std::size_t i = 0, tie_end = 0; i < words.size() && top < last; ++i) {
      if (i == tie_end) {
        while (tie_end < words.size() && high_half(words[tie_end]) == high_half(words[i]))
          ++tie_end;
        if (tie_end > i + 1 && x.cols() > 0) break_ties(x, words.subspan(i, tie_end - i));
      }
      const auto row = static_cast<SparseIndex>(low_half(words[i]));
      top = std::fill_n(top, counts == nullptr ? 1 : std::min<Index>(counts[row], last - top), row);
    }
    top = std::fill_n(top, last - top, -1);
  }
}

template <class Real>
const SparseIndex* find_integers(const Call<Real>& call) {
  const Slot<Real>& x = call.in(0);
  const Op op = call.step.op;
  if (op == Op::entry_columns) return x.pattern->columns.data();
  if (op == Op::row_segments) return x.pattern->starts.data();
  if (op == Op::entry_rows) return x.pattern->entry_rows(x.rows());
  SparseIndex* out = room(call.out.own_integers, call.out.rows() + 1);
  if (op == Op::top_k) {
    find_top_rows(call, out);
  } else if (op == Op::even_segments) {
    for (Index g = 0; g <= call.out.rows(); ++g)
      out[g] = static_cast<SparseIndex>(g * call.number(0));
  } else {
    number_segments(x.integers, x.rows(), out);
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
