#include <algorithm>
#include <array>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/dense_blocks.hpp>
#include <cofacet/linalg/sparse.hpp>

namespace cofacet {
namespace {

constexpr Index kWorkPerTask = Index{1} << 15;

/// How many rows make a task, if each entry costs `cost`.
Index grain_of(const SparseMatrix& matrix, Index cost) {
  const Index per_row = 1 + matrix.entries() / std::max<Index>(matrix.rows, 1);
  return std::max<Index>(1, kWorkPerTask / (per_row * std::max<Index>(cost, 1)));
}

void check_dense(Index rows, Index cols, Index channels, Index given, Index out) {
  if (channels < 0 || given != cols * channels || out != rows * channels) {
    reject("multiply: a matrix of ", rows, " by ", cols, " with ", channels, " channels takes ",
           cols * channels, " numbers to ", rows * channels, "; got ", given, " and ", out, ".");
  }
}

/// Multiplies `Width` neighbouring channels, whose sums stay in registers.
template <int Width, bool Add>
void multiply_channels(const SparseMatrix& matrix, Index begin, Index end, const double* x,
                       Index stride, double factor, double* out) {
  const SparseIndex* const columns = matrix.columns.data();
  const double* const values = matrix.values.data();
  for (Index row = begin, entry = matrix.starts[begin]; row < end; ++row) {
    std::array<double, Width> sums{};
    for (const Index last = matrix.starts[row + 1]; entry < last; ++entry) {
      const double* const from = x + columns[entry] * stride;
      for (int c = 0; c < Width; ++c) sums[c] += values[entry] * from[c];
    }
    double* const to = out + row * stride;
    for (int c = 0; c < Width; ++c) to[c] = Add ? to[c] + factor * sums[c] : sums[c];
  }
}

template <bool Add>
void multiply_dense(const SparseMatrix& matrix, std::span<const double> x, Index channels,
                    double factor, std::span<double> out, Monitor& monitor) {
  check_dense(matrix.rows, matrix.cols, channels, std::ssize(x), std::ssize(out));
  const Index grain = grain_of(matrix, ceil_div(channels, 2));
  parallel_ranges(matrix.rows, grain, monitor, [&](Index begin, Index end) {
    if (channels == 1) {
      return multiply_channels<1, Add>(matrix, begin, end, x.data(), 1, factor, out.data());
    }
    if (!Add && channels == kernels::kStrip) {
      return kernels::active().dense_blocks->strip_sparse_product(
          matrix.starts.data() + begin, matrix.columns.data(), matrix.values.data(), end - begin,
          x.data(), out.data() + begin * channels);
    }
    Index done = 0;
    const auto sweep = [&]<int Width>() {
      for (; done + Width <= channels; done += Width) {
        multiply_channels<Width, Add>(matrix, begin, end, x.data() + done, channels, factor,
                                      out.data() + done);
      }
    };
    sweep.template operator()<8>();
    sweep.template operator()<4>();
    sweep.template operator()<2>();
    sweep.template operator()<1>();
  });
}

/// Calls `visit(column, value in a, value in b)` along the union of one row of both.
template <class Visit>
void merge_rows(const SparseMatrix& a, const SparseMatrix& b, Index row, const Visit& visit) {
  Index i = a.starts[row];
  Index j = b.starts[row];
  const Index a_end = a.starts[row + 1];
  const Index b_end = b.starts[row + 1];
  while (i < a_end && j < b_end) {
    const SparseIndex col = std::min(a.columns[i], b.columns[j]);
    const bool in_a = a.columns[i] == col;
    const bool in_b = b.columns[j] == col;
    visit(col, in_a ? a.values[i] : 0.0, in_b ? b.values[j] : 0.0);
    i += in_a;
    j += in_b;
  }
  for (; i < a_end; ++i) visit(a.columns[i], a.values[i], 0.0);
  for (; j < b_end; ++j) visit(b.columns[j], 0.0, b.values[j]);
}

/// One worker's scratch for the rows of a product (Gustavson 1978).
struct RowAccumulator {
  Buffer<SparseIndex> last_row;  ///< For each column, the latest row that has it.
  Buffer<double> sums;
  Buffer<SparseIndex> found;

  void prepare(Index cols) {
    if (!found.empty()) return;
    last_row.assign(cols, -1);
    found.resize(cols + 1);
  }
};

}  // namespace

void multiply(const SparseMatrix& matrix, std::span<const double> x, Index channels,
              std::span<double> out, Monitor& monitor) {
  multiply_dense<false>(matrix, x, channels, 1, out, monitor);
}

void multiply_add(const SparseMatrix& matrix, std::span<const double> x, Index channels,
                  double factor, std::span<double> out, Monitor& monitor) {
  multiply_dense<true>(matrix, x, channels, factor, out, monitor);
}

void multiply_transposed(const SparseMatrix& matrix, std::span<const double> x, Index channels,
                         std::span<double> out, Monitor& monitor) {
  check_dense(matrix.cols, matrix.rows, channels, std::ssize(x), std::ssize(out));
  std::ranges::fill(out, 0.0);
  for (Index row = 0; row < matrix.rows; ++row) {
    if (row % kWorkPerTask == 0) monitor.poll();
    const double* const from = x.data() + row * channels;
    for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      double* const to = out.data() + matrix.columns[entry] * channels;
      const double value = matrix.values[entry];
      if (channels == 1) {
        *to += value * *from;
      } else {
        for (Index c = 0; c < channels; ++c) to[c] += value * from[c];
      }
    }
  }
}

SparseMatrix sum(double a_factor, const SparseMatrix& a, double b_factor, const SparseMatrix& b,
                 Monitor& monitor) {
  if (a.rows != b.rows || a.cols != b.cols) {
    reject("sum: cannot add matrices of ", a.rows, " by ", a.cols, " and ", b.rows, " by ", b.cols,
           ".");
  }
  SparseMatrix result(a.rows, a.cols);
  const Index grain = std::min(grain_of(a, 1), grain_of(b, 1));
  parallel_ranges(a.rows, grain, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      SparseIndex length = 0;
      merge_rows(a, b, row, [&](SparseIndex /*col*/, double /*x*/, double /*y*/) { ++length; });
      result.starts[row + 1] = length;
    }
  });
  result.allocate_rows();
  parallel_ranges(a.rows, grain, monitor, [&](Index begin, Index end) {
    for (Index row = begin, place = result.starts[begin]; row < end; ++row) {
      merge_rows(a, b, row, [&](SparseIndex col, double x, double y) {
        result.columns[place] = col;
        result.values[place++] = a_factor * x + b_factor * y;
      });
    }
  });
  return result;
}

SparseMatrix product(const SparseMatrix& a, const SparseMatrix& b, Monitor& monitor) {
  if (a.cols != b.rows) {
    reject("product: cannot multiply matrices of ", a.rows, " by ", a.cols, " and ", b.rows, " by ",
           b.cols, ".");
  }
  SparseMatrix result(a.rows, b.cols);
  const Index grain = grain_of(a, 1 + b.entries() / std::max<Index>(b.rows, 1));
  const int workers = get_threads();
  std::vector<RowAccumulator> accumulators(workers);
  const auto for_each_row = [&](const auto& visit) {
    parallel_for(ceil_div(a.rows, grain), workers, monitor, [&](Index task, int worker) {
      accumulators[worker].prepare(b.cols);
      for (Index row = task * grain; row < std::min(a.rows, (task + 1) * grain); ++row) {
        visit(static_cast<SparseIndex>(row), accumulators[worker]);
      }
    });
  };
  for_each_row([&](SparseIndex row, RowAccumulator& scratch) {
    SparseIndex length = 0;
    for (const SparseIndex middle : a.columns_of(row)) {
      for (const SparseIndex col : b.columns_of(middle)) {
        length += scratch.last_row[col] != row;
        scratch.last_row[col] = row;
      }
    }
    result.starts[row + 1] = length;
  });
  result.allocate_rows();
  for_each_row([&](SparseIndex row, RowAccumulator& scratch) {
    if (scratch.sums.empty()) scratch.sums.assign(b.cols, 0.0);
    SparseIndex* const found = scratch.found.data();
    const SparseIndex mark = -2 - row;  // Unlike every mark of the first pass.
    Index length = 0;
    for (Index i = a.starts[row]; i < a.starts[row + 1]; ++i) {
      const double value = a.values[i];
      for (Index j = b.starts[a.columns[i]], end = b.starts[a.columns[i] + 1]; j < end; ++j) {
        const SparseIndex col = b.columns[j];
        found[length] = col;
        length += scratch.last_row[col] != mark;
        scratch.last_row[col] = mark;
        scratch.sums[col] += value * b.values[j];
      }
    }
    SparseIndex* const columns = result.columns.data() + result.starts[row];
    if (length <= 64) {  // Counting the smaller ones has no branch to mispredict.
      for (Index i = 0; i < length; ++i) {
        SparseIndex rank = 0;
        for (Index j = 0; j < length; ++j) rank += found[j] < found[i];
        columns[rank] = found[i];
      }
    } else {
      std::sort(columns, std::copy_n(found, length, columns));
    }
    double* const values = result.values.data() + result.starts[row];
    for (Index i = 0; i < length; ++i) values[i] = std::exchange(scratch.sums[columns[i]], 0.0);
  });
  return result;
}

}  // namespace cofacet
