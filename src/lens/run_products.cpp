#include <cmath>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/linalg/dense_product.hpp>

#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

using cofacet::detail::product_of;

template <class Real>
Strided<Real> matrix(const Real* data, const Slot<Real>& like, bool transposed = false) {
  const Strided<Real> plain{data, like.rows(), like.cols()};
  return transposed ? plain.transposed() : plain;
}

void transpose_pattern(SparsePattern& pattern, const ValueShape& shape) {
  SparseIndex* starts = room(pattern.column_starts, shape.cols + 2);
  SparseIndex* rows = room(pattern.rows, shape.entries);
  SparseIndex* places = room(pattern.places, shape.entries);
  std::fill_n(starts, shape.cols + 2, 0);
  for (Index k = 0; k < shape.entries; ++k) ++starts[pattern.columns[k] + 2];
  std::partial_sum(starts, starts + shape.cols + 2, starts);
  for (SparseIndex row = 0; row < shape.rows; ++row) {
    for (SparseIndex k = pattern.starts[row], end = pattern.starts[row + 1]; k < end; ++k) {
      const SparseIndex to = starts[pattern.columns[k] + 1]++;
      rows[to] = row;
      places[to] = k;
    }
  }
  pattern.has_transpose = true;
}

constexpr Index kOrderedRows = 240;
constexpr std::size_t kCacheBytes = std::size_t{16} << 20;

/// Sorts each run of kOrderedRows rows by length, by counting.
void order_rows(const SparseIndex* starts, Index rows, SparseIndex* order) {
  constexpr SparseIndex kLongest = 127;
  for (Index first = 0; first < rows; first += kOrderedRows) {
    const Index end = std::min(rows, first + kOrderedRows);
    const auto length = [&](Index row) {
      return std::min(starts[row + 1] - starts[row], kLongest);
    };
    std::array<SparseIndex, kLongest + 2> places{};
    for (Index row = first; row < end; ++row) ++places[length(row) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (Index row = first; row < end; ++row) {
      order[first + places[length(row)]++] = static_cast<SparseIndex>(row);
    }
  }
}

/// The values of the transpose, or none if the matrix is its own.
template <class Real>
Buffer<Real> transpose_values(const Slot<Real>& a) {
  const SparsePattern& pattern = *a.pattern;
  Buffer<Real> values(a.size());
  for (Index k = 0; k < a.size(); ++k) values[k] = a.value[pattern.places[k]];
  const auto same = [](const auto* x, const auto* y, Index count) {
    return std::equal(x, x + count, y);
  };
  const bool symmetric = a.rows() == a.cols() &&
                         same(pattern.starts.data(), pattern.column_starts.data(), a.rows() + 1) &&
                         same(pattern.columns.data(), pattern.rows.data(), a.size()) &&
                         same(a.value, values.data(), a.size());
  return symmetric ? Buffer<Real>() : std::move(values);
}

/// The first input of a call, or its transpose, as the left factor of a sparse product.
template <class Real>
kernels::SparseProduct<Real> sparse_factor(const Call<Real>& call, bool transposed) {
  Slot<Real>& a = call.in(0);
  SparsePattern& pattern = *a.pattern;
  kernels::SparseProduct<Real> product{};
  product.starts = pattern.starts.data();
  product.columns = pattern.columns.data();
  product.values = a.value;
  if (!transposed) return product;
  if (!pattern.has_transpose) transpose_pattern(pattern, *a.shape);
  if (const PlanStep& source = call.steps[call.step.inputs[0]];
      source.learned || source.rebindable) {
    product.places = pattern.places.data();
  } else {
    if (!a.transposed_values) a.transposed_values = transpose_values(a);
    if (a.transposed_values->empty() && a.size() > 0) return product;
    product.values = a.transposed_values->data();
  }
  product.starts = pattern.column_starts.data();
  product.columns = pattern.rows.data();
  return product;
}

/// out (+)= a x or a' x, where `a` is the call's first input, of any kind.
template <class Real>
void multiply_left(const Call<Real>& call, bool transposed, Strided<Real> x, Real* out,
                   bool accumulate, bool finish) {
  const Slot<Real>& a = call.in(0);
  const Index rows = transposed ? a.cols() : a.rows();
  const kernels::Finish<Real> finishing = Entrywise<Real>::finishing(call);
  // Blocks of rows are finished while they are still in the first cache.
  const auto by_rows = [&](Index work, Index multiple, const auto& multiply) {
    const Index block =
        finish ? ceil_div(std::max<Index>(4096 / (x.cols + 1), 96), multiple) * multiple : rows;
    const auto run = [&](Index begin, Index end) {
      for (; begin < end; begin += block) {
        const Index stop = std::min(end, begin + block);
        multiply(begin, stop);
        if (finish) call.kernels.finish(finishing, out, out, begin, stop);
      }
    };
    for_blocks(rows, work, call.monitor, run, multiple);
  };
  if (a.shape->kind == ValueKind::sparse) {
    kernels::SparseProduct<Real> product = sparse_factor(call, transposed);
    product.x = x.data;
    product.out = out;
    product.cols = x.cols;
    product.accumulate = accumulate;
    product.prefetch = x.rows * x.cols * sizeof(Real) > kCacheBytes;
    const bool has_short_rows = !product.prefetch && vectors_in(a.size(), x.cols) < 256 * rows;
    if (has_short_rows) {
      const int side = product.starts == a.pattern->starts.data() ? 0 : 1;
      SparseIndex* order = room(a.pattern->orders[side], rows);
      if (!std::exchange(a.pattern->has_order[side], true)) order_rows(product.starts, rows, order);
      product.order = order;
    }
    return by_rows(
        vectors_in(2 * a.size() + 8 * rows, x.cols), has_short_rows ? kOrderedRows : 1,
        [&](Index begin, Index end) { call.kernels.sparse_product(product, begin, end); });
  }
  if (a.shape->kind == ValueKind::map) {
    const Matrix result = (transposed ? a.maps->transposed : a.maps->apply)(
        MatrixView(x.data, x.rows, x.cols), call.monitor);
    if (result.rows() != rows || result.cols() != x.cols) {
      reject("the map gave ", result.rows(), " x ", result.cols(), ", not ", rows, " x ", x.cols,
             ".");
    }
    for (Index i = 0; i < rows * x.cols; ++i) {
      out[i] = (accumulate ? out[i] : 0) + static_cast<Real>(result.values()[i]);
    }
  } else if (finish && x.col_step == 1 && x.rows * x.cols <= 8192) {
    return by_rows(vectors_in(rows * (x.rows + 16) / 2, x.cols), 24, [&](Index begin, Index end) {
      const Strided<Real> block{a.value + begin * a.cols(), end - begin, a.cols()};
      call.kernels.dense_product(product_of(block, x, out + begin * x.cols, false));
    });
  } else {
    dense_product(matrix(a.value, a, transposed), x, out, accumulate, call.work.first,
                  call.monitor);
  }
  if (finish) Entrywise<Real>::finish(call, out);
}

/// The gradient of `a` in a product a x, from that product's gradient `left` and x = `right`.
template <class Real>
void pull_into_left(const Call<Real>& call, Strided<Real> left, Strided<Real> right) {
  Slot<Real>& a = call.in(0);
  if (a.shape->kind == ValueKind::dense) {
    return dense_product(left, right.transposed(), a.gradient, a.accumulates(), call.work.first,
                         call.monitor);
  }
  Real* sums = a.sum();
  for_blocks(a.rows(), vectors_in(8 * a.size(), left.cols), call.monitor,
             [&](Index begin, Index end) {
               call.kernels.pattern_dots(a.pattern->starts.data(), a.pattern->columns.data(),
                                         left.data, right.data, left.cols, sums, begin, end);
             });
}

template <class Real>
SparseCholesky factor_of(const Slot<Real>& s, Monitor& monitor) {
  std::vector<SparseEntry> entries;
  for (SparseIndex row = 0; row < s.rows(); ++row) {
    for (Index k = s.pattern->starts[row]; k < s.pattern->starts[row + 1]; ++k) {
      entries.push_back({row, s.pattern->columns[k], s.value[k]});
    }
  }
  const SparseMatrix matrix = from_entries(s.rows(), s.cols(), entries);
  std::optional<SparseCholesky> factor = SparseCholesky::factor(matrix, {}, monitor);
  // The factorisation passes over bad pivots and reads one triangle, so it is tried on a vector.
  std::vector<double> b(s.rows());
  std::vector<double> x(s.rows());
  for (Index i = 0; i < s.rows(); ++i) b[i] = 1.5 + std::cos(static_cast<double>(i));
  if (factor) factor->solve(b, 1, x, monitor);
  multiply_add(matrix, x, 1, -1, b, monitor);
  if (!factor ||
      !std::ranges::all_of(b, [](double residual) { return std::abs(residual) < 1e-3; })) {
    reject("the matrix must be symmetric and positive definite.");
  }
  return std::move(*factor);
}

template <class Real>
void solve_with(const Call<Real>& call, const Real* b, Real* out, bool accumulate) {
  std::optional<SparseCholesky>& factor = call.in(0).factor;
  if (!factor) factor = factor_of(call.in(0), call.monitor);
  std::vector<double> x(b, b + call.out.size());
  if (!x.empty()) factor->solve(x, call.out.cols(), x, call.monitor);
  for (std::size_t i = 0; i < x.size(); ++i) {
    out[i] = (accumulate ? out[i] : 0) + static_cast<Real>(x[i]);
  }
}

template <class Real>
void transpose_into(const Real* from, Index rows, Index cols, Real* to, bool accumulate) {
  constexpr Index kBand = 16;
  for (Index band = 0; band < rows; band += kBand) {
    for (Index col = 0; col < cols; ++col) {
      for (Index row = band; row < std::min(rows, band + kBand); ++row) {
        to[col * rows + row] = (accumulate ? to[col * rows + row] : 0) + from[row * cols + col];
      }
    }
  }
}

/// The three segment products each find one part of right_g = left_g block_g, or of its
/// transposes, from the other two. So the reverse of each is the other two.
enum class Role : std::uint8_t { left, block, right };

struct Roles {
  Role a, b, out;
};

Roles roles_of(Op op) {
  if (op == Op::segment_matmul) return {Role::left, Role::block, Role::right};
  if (op == Op::segment_matmul_transposed) return {Role::right, Role::block, Role::left};
  return {Role::left, Role::right, Role::block};
}

/// `a`, `b` and `out` stand in the places of the call's. The one whose role is `found` is written.
template <class Real>
void multiply_segments(const Call<Real>& call, Real* a, Real* b, Real* out, Role found,
                       bool accumulate) {
  const Roles roles = roles_of(call.step.op);
  const auto pick = [&](Role role) { return roles.a == role ? a : roles.b == role ? b : out; };
  const auto width = [&](Role role) {
    return (roles.a == role ? call.in(0) : roles.b == role ? call.in(1) : call.out).cols();
  };
  const Index k = width(Role::left);
  const Index c = width(Role::right);
  const Slot<Real>& segments = call.in(2);
  const Index work = vectors_in(segments.cols() * k / 2, c);
  for_blocks(segments.rows(), work, call.monitor, [&](Index begin, Index end) {
    for (Index g = begin; g < end; ++g) {
      const Index first = segments.integers[g];
      const Index rows = segments.integers[g + 1] - first;
      Real* const left = pick(Role::left) + first * k;
      Real* const block = pick(Role::block) + g * k * c;
      Real* const right = pick(Role::right) + first * c;
      const Strided<Real> l{left, rows, k};
      const Strided<Real> m{block, k, c};
      const Strided<Real> r{right, rows, c};
      call.kernels.dense_product(found == Role::right ? product_of(l, m, right, accumulate)
                                 : found == Role::left
                                     ? product_of(r, m.transposed(), left, accumulate)
                                     : product_of(l.transposed(), r, block, accumulate));
    }
  });
}

}  // namespace

template <class Real>
void Products<Real>::forward(const Call<Real>& call) {
  const Op op = call.step.op;
  const Slot<Real>& a = call.in(0);
  Real* out = call.out.value;
  if (op == Op::transpose) return transpose_into(a.value, a.rows(), a.cols(), out, false);
  const Slot<Real>& b = call.in(1);
  if (op == Op::solve) return solve_with(call, b.value, out, false);
  if (op >= Op::segment_matmul) {
    return multiply_segments(call, a.value, b.value, out, roles_of(op).out, false);
  }
  multiply_left(call, op == Op::transposed_matmul, matrix(b.value, b, op == Op::matmul_transposed),
                out, false, call.step.finishing.any());
}

template <class Real>
void Products<Real>::reverse(const Call<Real>& call) {
  const Op op = call.step.op;
  Slot<Real>& a = call.in(0);
  Real* gradient = call.out.gradient;
  if (op == Op::transpose) {
    return transpose_into(gradient, a.cols(), a.rows(), a.gradient, a.accumulates());
  }
  Slot<Real>& b = call.in(1);
  if (op == Op::solve) return solve_with(call, gradient, b.gradient, b.accumulates());
  const Strided<Real> g = matrix(gradient, call.out);
  if (a.gradient != nullptr) {
    if (op >= Op::segment_matmul) {
      multiply_segments(call, a.gradient, b.value, gradient, roles_of(op).a, a.accumulates());
    } else if (op == Op::transposed_matmul) {
      pull_into_left(call, matrix(b.value, b), g);
    } else {
      pull_into_left(call, g, matrix(b.value, b, op == Op::matmul_transposed));
    }
  }
  if (b.gradient == nullptr) return;
  if (op >= Op::segment_matmul) {
    multiply_segments(call, a.value, b.gradient, gradient, roles_of(op).b, b.accumulates());
  } else if (op == Op::matmul_transposed) {
    dense_product(g.transposed(), matrix(a.value, a), b.gradient, b.accumulates(), call.work.first,
                  call.monitor);
  } else {
    multiply_left(call, op == Op::matmul, g, b.gradient, b.accumulates(), false);
  }
}

template struct Products<float>;
template struct Products<double>;

}  // namespace cofacet::nn::detail
