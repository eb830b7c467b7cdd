#include <algorithm>
#include <cmath>
#include <utility>

#include <cofacet/lens/optimizers.hpp>
#include <cofacet/linalg/cholesky.hpp>
#include <cofacet/linalg/dense_product.hpp>

#include "nets/equations/residuals.hpp"

namespace cofacet::detail {
namespace {

/// Tells when some steps together have gained next to nothing.
class Stall {
 public:
  explicit Stall(Index period) : period_(period) {}

  bool after(double value) {
    if (++steps_ % period_ != 0) return false;
    return value > (1 - 1e-4) * std::exchange(earlier_, value);
  }

 private:
  Index period_;
  Index steps_ = 0;
  double earlier_ = HUGE_VAL;
};

SparseMatrix nonzeros(const Matrix& dense) {
  SparseMatrix sparse(dense.rows(), dense.cols());
  for (Index i = 0; i < dense.rows(); ++i) {
    sparse.starts[i + 1] = dense.cols() - std::ranges::count(dense.row(i), 0.0);
  }
  sparse.allocate_rows();
  for (Index i = 0, place = 0; i < dense.rows(); ++i) {
    for (Index j = 0; j < dense.cols(); ++j) {
      if (dense(i, j) == 0) continue;
      sparse.columns[place] = static_cast<SparseIndex>(j);
      sparse.values[place++] = dense(i, j);
    }
  }
  return sparse;
}

/// J' M J at x, with every entry of its diagonal stored.
SparseMatrix normal_matrix(Residuals& residuals, std::span<const double> x, Monitor& monitor) {
  const Matrix slopes = residuals.jacobian(x);
  const Index m = slopes.rows();
  const Index n = slopes.cols();
  Matrix weighted(m, n);
  residuals.weigh(slopes.values(), n, weighted.values());
  SparseMatrix normal;
  if (8 * (m * n - std::ranges::count(weighted.values(), 0.0)) < m * n) {
    normal = product(transpose(nonzeros(slopes)), nonzeros(weighted), monitor);
  } else {
    Matrix dense(n, n);
    Buffer<double> scratch;
    dense_product<double>(Strided<double>{slopes.values().data(), m, n}.transposed(),
                          {weighted.values().data(), m, n}, dense.values().data(), false, scratch,
                          monitor);
    normal = nonzeros(dense);
  }
  // Rounding may leave an entry on one side of the diagonal only.
  return sum(0, identity_matrix(n), 0.5, sum(1, normal, 1, transpose(normal), monitor), monitor);
}

}  // namespace

Attempt gauss_newton(Residuals& residuals, std::span<double> x, double goal, Index max_iter,
                     Monitor& monitor) {
  constexpr int kMostRejections = 40;
  const Index n = std::ssize(x);
  std::vector<double> gradient(n);
  std::vector<double> trial(n);
  double damping = 1;
  Stall stall(10);
  Attempt attempt{EquationMethod::kGaussNewton};
  for (double value = residuals.squared_norm(x);
       attempt.iterations < (max_iter > 0 ? max_iter : 500); ++attempt.iterations) {
    if (std::sqrt(value) <= goal * residuals.unit()) break;
    residuals.pull_back(residuals.weighted(), gradient);
    const SparseMatrix normal = normal_matrix(residuals, x, monitor);
    if (!std::ranges::all_of(normal.values, [](double v) { return std::isfinite(v); })) break;
    const double scale = std::ranges::max(diagonal_of(normal));
    if (scale == 0) break;
    if (attempt.iterations == 0) damping = std::min(1.0, scale);
    damping = std::max(damping, 1e-14 * scale);
    double reached = value;
    for (int rejections = 0; !(reached < value); ++rejections) {
      if (rejections > 0) damping *= 4;
      std::optional factor = SparseCholesky::factor(normal, std::vector(n, damping), monitor);
      if (!factor || rejections == kMostRejections) return attempt;
      factor->solve(gradient, 1, trial, monitor);
      std::ranges::transform(x, trial, trial.begin(), std::minus());
      reached = residuals.squared_norm(trial);
    }
    damping /= 3;
    std::ranges::copy(trial, x.begin());
    if (stall.after(value = reached)) break;
  }
  return attempt;
}

Attempt descend(Residuals& residuals, std::span<double> x, double goal, Index max_iter,
                Monitor& monitor) {
  const nn::Objective objective = [&](std::span<const double> at, std::span<double> gradient) {
    const double value = residuals.squared_norm(at);
    residuals.pull_back(residuals.weighted(), gradient);
    return value / 2;
  };
  nn::Lbfgs lbfgs(std::ssize(x));
  Stall stall(100);
  Attempt attempt{EquationMethod::kLbfgs};
  while (attempt.iterations < (max_iter > 0 ? max_iter : 10000) &&
         lbfgs.step(objective, x, monitor)) {
    ++attempt.iterations;
    if (std::sqrt(2 * lbfgs.value()) <= goal * residuals.unit() || stall.after(lbfgs.value()))
      break;
  }
  return attempt;
}

}  // namespace cofacet::detail
