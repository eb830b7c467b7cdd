#include <ranges>

#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{16} << 20;
constexpr Index kWidestSliced = 64;  // Wider rows repay the cost of an entry by themselves.
constexpr Index kChunkEntries = 2048;
constexpr Index kSliceCost = 32;  // Of starting and storing a slice, in entries.

/// The values of the transpose, or none if the matrix is its own.
template <class Real>
Buffer<Real> transpose_values(const Slot<Real>& a) {
  const SparseRows& transposed = a.pattern->transposed(*a.shape);
  Buffer<Real> values(a.size());
  for (Index k = 0; k < a.size(); ++k) values[k] = a.value[transposed.places[k]];
  const auto same = [](const auto* x, const auto* y, Index count) {
    return std::equal(x, x + count, y);
  };
  const bool symmetric = a.rows() == a.cols() &&
                         same(a.pattern->starts.data(), transposed.starts.data(), a.rows() + 1) &&
                         same(a.pattern->columns.data(), transposed.columns.data(), a.size()) &&
                         same(a.value, values.data(), a.size());
  return symmetric ? Buffer<Real>() : std::move(values);
}

template <class Real>
class SparseMultiplier {
 public:
  SparseMultiplier(const Call<Real>& call, bool transposed, Strided<Real> x, Real* out,
                   bool accumulate, bool finish)
      : call_(call),
        a_(call.in(0)),
        source_(call.steps[call.step.inputs[0]]),
        changes_(source_.learned || source_.rebindable),
        drops_(call.step.entry_dropout.any()),
        transposed_(transposed && !is_own_transpose()),
        rows_(transposed ? a_.cols() : a_.rows()),
        layout_(transposed_ ? a_.pattern->transposed(*a_.shape) : *a_.pattern),
        x_(x),
        out_(out),
        accumulate_(accumulate),
        finish_(finish) {}

  /// Slices take a few products to make, so they are for what training repeats.
  void run() {
    const bool repeats = call_.work.training && call_.step.learned && !source_.rebindable;
    drops_ || (repeats && x_.cols <= kWidestSliced && !is_far()) ? by_slices() : by_rows();
  }

 private:
  bool is_own_transpose() {
    if (changes_ || drops_) return false;
    if (!a_.transposed_values) a_.transposed_values = transpose_values(a_);
    return a_.transposed_values->empty() && a_.size() > 0;
  }

  [[nodiscard]] bool is_far() const { return x_.rows * x_.cols * sizeof(Real) > kCacheBytes; }
  [[nodiscard]] Index work() const { return vectors_in(2 * a_.size() + 8 * rows_, x_.cols); }

  void by_rows() {
    const bool has_short_rows = !is_far() && vectors_in(a_.size(), x_.cols) < 256 * rows_;
    const kernels::SparseProduct<Real> product{
        .starts = layout_.starts.data(),
        .columns = layout_.columns.data(),
        .values = transposed_ && a_.transposed_values ? a_.transposed_values->data() : a_.value,
        .places = transposed_ && changes_ ? layout_.places.data() : nullptr,
        .order = has_short_rows ? layout_.order(rows_) : nullptr,
        .prefetch = is_far(),
        .x = x_.data,
        .out = out_,
        .cols = x_.cols,
        .accumulate = accumulate_};
    const auto multiply = [&](Index begin, Index end) {
      call_.kernels.sparse_product(product, begin, end);
    };
    const Index multiple = has_short_rows ? kOrderedRows : 1;
    if (finish_) return multiply_and_finish(call_, work(), multiple, multiply);
    for_blocks(rows_, work(), call_.monitor, multiply, multiple);
  }

  void by_slices() {
    const Slices& slices = layout_.slices(rows_);
    prepare_entries(slices);
    if (finish_) {
      return multiply_and_finish(call_, work(), kSlicedRows, [&](Index begin, Index end) {
        multiply_slices(slices, slices.runs[begin / kSlicedRows],
                        slices.runs[ceil_div(end, kSlicedRows)]);
      });
    }
    const Index count = slices.runs.back();
    const auto cost_before = [&](Index slice) { return slices.starts[slice] + kSliceCost * slice; };
    const auto slice_at = [&](Index cost) {
      return *std::ranges::lower_bound(std::views::iota(Index{0}, count + 1), cost, {},
                                       cost_before);
    };
    for_blocks(cost_before(count), work(), call_.monitor, [&](Index begin, Index end) {
      multiply_slices(slices, slice_at(begin), slice_at(end));
    });
  }

  void prepare_entries(const Slices& slices) {
    const Index entries = slices.starts.back();
    if (changes_ || drops_) room(call_.work.second, entries);
    if (Buffer<Real>& values = a_.sliced_values[transposed_]; !changes_ && values.empty()) {
      call_.kernels.gather_rows(a_.value, slices.places.data(), entries, 1, room(values, entries));
    }
    const std::vector<SparseIndex>& origins = call_.step.entry_dropout.origins;
    if (Buffer<SparseIndex>& sliced = a_.sliced_origins[transposed_];
        !origins.empty() && sliced.empty()) {
      std::ranges::transform(slices.places, room(sliced, entries),
                             [&](SparseIndex place) { return place < 0 ? -1 : origins[place]; });
    }
  }

  /// Values that change are found just before they are used, a chunk at a time.
  void multiply_slices(const Slices& slices, Index begin, Index end) const {
    const kernels::SlicedProduct<Real> product{
        slices.starts.data(), slices.rows.data(), slices.columns.data(), x_.data, out_, x_.cols,
        accumulate_};
    kernels::Finish<Real> dropout = Entrywise<Real>::finishing(call_, call_.step.entry_dropout);
    dropout.cols = 1;
    const SparseIndex* origins =
        (dropout.origins == nullptr ? slices.places : a_.sliced_origins[transposed_]).data();
    const Real* const fixed = a_.sliced_values[transposed_].data();
    alignas(64) std::array<Real, kChunkEntries> chunk;
    for (Index stop = begin; begin < end; begin = stop) {
      const Index first = slices.starts[begin];
      ++stop;
      while (stop < end && slices.starts[stop + 1] - first <= kChunkEntries) ++stop;
      if (!changes_ && !drops_) {
        call_.kernels.sliced_product(product, fixed + first, begin, stop);
        continue;
      }
      const Index count = slices.starts[stop] - first;
      Real* values = count <= kChunkEntries ? chunk.data() : call_.work.second.data() + first;
      if (drops_) {
        dropout.origins = origins + first;
        call_.kernels.finish(dropout, fixed + first, values, 0, count);
      } else {
        call_.kernels.gather_rows(a_.value, slices.places.data() + first, count, 1, values);
      }
      call_.kernels.sliced_product(product, values, begin, stop);
    }
  }

  const Call<Real>& call_;
  Slot<Real>& a_;
  const PlanStep& source_;
  bool changes_;
  bool drops_;
  bool transposed_;
  Index rows_;
  SparseRows& layout_;
  Strided<Real> x_;
  Real* out_;
  bool accumulate_;
  bool finish_;
};

}  // namespace

template <class Real>
void multiply_sparse(const Call<Real>& call, bool transposed, Strided<Real> x, Real* out,
                     bool accumulate, bool finish) {
  SparseMultiplier<Real>(call, transposed, x, out, accumulate, finish).run();
}

template void multiply_sparse(const Call<float>&, bool, Strided<float>, float*, bool, bool);
template void multiply_sparse(const Call<double>&, bool, Strided<double>, double*, bool, bool);

}  // namespace cofacet::nn::detail
