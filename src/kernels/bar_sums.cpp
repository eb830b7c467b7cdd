#include <cofacet/kernels/bar_sums.hpp>

#include "entries.hpp"
#include "panel.hpp"
#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

[[gnu::flatten]] void gaussian_row(const double* births, const double* deaths,
                                   const double* offsets, Index count, double birth, double death,
                                   double offset, double sharpness, double* out) {
  for (Index j = 0; j < count; j += kWideLanes) {
    const Doubles x = load<Doubles>(births + j) - birth;
    const Doubles y = load<Doubles>(deaths + j) - death;
    store(out + j, exponential(offset + load<Doubles>(offsets + j) - sharpness * (x * x + y * y)));
  }
}

[[gnu::flatten]] void exponentials(const double* values, Index count, double* out) {
  for (Index j = 0; j < count; j += kWideLanes) {
    store(out + j, exponential(load<Doubles>(values + j)));
  }
}

[[gnu::flatten]] double dot(const double* a, const double* b, Index count) {
  Panel totals{};
  for (Index j = 0; j < count; j += kPanel) {
    each_part([&](Index k, Index lane) {
      totals.parts[k] += load<Doubles>(a + j + lane) * load<Doubles>(b + j + lane);
    });
  }
  return fold(totals, [](Doubles x, Doubles y) { return x + y; });
}

void add_multiple(const double* values, Index count, double factor, double* totals) {
  for (Index j = 0; j < count; j += kWideLanes) {
    store(totals + j, load<Doubles>(totals + j) + factor * load<Doubles>(values + j));
  }
}

// Batcher's bitonic network, with one column in each lane. Rows past the end count as +inf.

/// Eight rows in registers.
struct Octet {
  Doubles rows[8];

  void order(int i, int j) {
    const Doubles low = lesser(rows[i], rows[j]);
    rows[j] = greater(rows[i], rows[j]);
    rows[i] = low;
  }
  /// Orders each row i with row i ^ flip.
  void stage(int flip) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      if (i < (i ^ flip)) order(i, i ^ flip);
    }
  }
};

/// Runs the stages on the rows first, first + stride, ...
template <int... Flips>
[[gnu::flatten, gnu::always_inline]] inline void run_stages(double* table, Index rows, Index first,
                                                            Index stride) {
  Octet octet;
#pragma GCC unroll 8
  for (Index k = 0; k < 8; ++k) {
    const Index row = first + k * stride;
    octet.rows[k] = row < rows ? load<Doubles>(table + row * kSlices) : splat(kInfinity);
  }
  (octet.stage(Flips), ...);
#pragma GCC unroll 8
  for (Index k = 0; k < 8; ++k) {
    const Index row = first + k * stride;
    if (row < rows) store(table + row * kSlices, octet.rows[k]);
  }
}

// Both recurse to a depth of log(rows).
void merge_lanes(double* table, Index rows) {
  if (rows <= 8) return run_stages<4, 2, 1>(table, rows, 0, 1);
  if (rows <= 64) {
    for (Index i = 0; i < 8; ++i) run_stages<4, 2, 1>(table, rows, i, 8);
    for (Index i = 0; i < rows; i += 8) run_stages<4, 2, 1>(table, rows, i, 1);
    return;
  }
  Index stride = 64;
  while (8 * stride < rows) stride *= 8;
  for (Index i = 0; i < smaller(stride, rows - stride); ++i) {
    run_stages<4, 2, 1>(table, rows, i, stride);
  }
  for (Index i = 0; i < rows; i += stride)
    merge_lanes(table + i * kSlices, smaller(stride, rows - i));
}

void sort_lanes(double* table, Index rows) {
  if (rows <= 8) return run_stages<1, 3, 1, 7, 2, 1>(table, rows, 0, 1);
  Index split = 8;
  while (2 * split < rows) split *= 2;
  sort_lanes(table, split);
  sort_lanes(table + split * kSlices, rows - split);
  for (Index i = 0, j = split - 1; i < j; ++i, --j) {
    const auto row = load<Doubles>(table + i * kSlices);
    store(table + i * kSlices, load<Doubles>(table + j * kSlices));
    store(table + j * kSlices, row);
  }
  merge_lanes(table, rows);
}

void sort_slices(double* table, Index rows) {
  for (Index lane = 0; lane < kSlices; lane += kWideLanes) sort_lanes(table + lane, rows);
}

void merge_slices(double* table, Index rows) {
  for (Index lane = 0; lane < kSlices; lane += kWideLanes) merge_lanes(table + lane, rows);
}

}  // namespace

constinit const BarSumTable kBarSums = {gaussian_row, exponentials, dot,
                                        add_multiple, sort_slices,  merge_slices};

}  // namespace cofacet::kernels::COFACET_ISA
