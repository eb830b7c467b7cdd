#include <cofacet/linalg/conjugate_gradient.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/linalg/vectors.hpp>

namespace cofacet {
namespace {

/// The state of one solve. Vectors are scaled by a power of two, so that no square overflows.
class Iteration {
 public:
  Iteration(const LinearMap& matrix, const LinearMap& preconditioner, std::span<const double> b,
            std::span<double> x, double scale, Monitor& monitor)
      : matrix_(matrix),
        preconditioner_(preconditioner),
        b_(b),
        x_(x),
        scale_(scale),
        monitor_(monitor),
        residual_(b.size()),
        direction_(b.size()),
        image_(b.size()) {}

  /// Computes the residual from x, and returns its squared norm.
  double restart() {
    if (std::ranges::all_of(x_, [](double value) { return value == 0; })) {
      std::ranges::fill(image_, 0.0);
    } else {
      matrix_(x_, image_);
    }
    return sum_over(size(), monitor_, [&](Index i) {
      residual_[i] = scale_ * (b_[i] - image_[i]);
      return residual_[i] * residual_[i];
    });
  }

  /// Iterates until the squared norm of the updated residual is at most `goal`. Below `near`, a
  /// steep rise counts as divergence.
  Index descend(double goal, double near, Index limit) {
    double previous = 0;
    // A singular system diverges once only rounding errors outside its range are left. So near the
    // goal, keep a copy of x to go back to.
    Buffer<double> saved;
    double saved_at = std::numeric_limits<double>::infinity();
    for (Index step = 0; step < limit; ++step) {
      preconditioner_(residual_, image_);
      const double overlap = dot(residual_, image_, monitor_);
      if (step == 0) {
        direction_.swap(image_);
      } else {
        const double kept = overlap / previous;
        for_each_index(size(), monitor_,
                       [&](Index i) { direction_[i] = image_[i] + kept * direction_[i]; });
      }
      previous = overlap;
      matrix_(direction_, image_);
      const double length = overlap / dot(direction_, image_, monitor_);
      const double unscaled = length / scale_;
      const auto give_up = [&] {
        std::ranges::copy(saved, x_.begin());
        return step;
      };
      if (!(length > 0) || !std::isfinite(unscaled)) return give_up();
      const double squared = sum_over(size(), monitor_, [&](Index i) {
        x_[i] += unscaled * direction_[i];
        residual_[i] -= length * image_[i];
        return residual_[i] * residual_[i];
      });
      if (squared <= goal) return step + 1;
      if (squared > 1e7 * saved_at || !std::isfinite(squared)) return give_up();
      if (squared < saved_at / 16 && squared < near) {
        saved.assign(x_.begin(), x_.end());
        saved_at = squared;
      }
    }
    return limit;
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(b_); }

  const LinearMap& matrix_;
  const LinearMap& preconditioner_;
  std::span<const double> b_;
  std::span<double> x_;
  double scale_;
  Monitor& monitor_;
  Buffer<double> residual_;
  Buffer<double> direction_;
  Buffer<double> image_;
};

}  // namespace

void SolveReport::include(const SolveReport& other) {
  if (other.residual > residual || std::isnan(other.residual)) residual = other.residual;
  iterations = std::max(iterations, other.iterations);
}

SolveReport conjugate_gradient(const LinearMap& matrix, const LinearMap& preconditioner,
                               std::span<const double> b, std::span<double> x,
                               const IterationOptions& options, Monitor& monitor) {
  if (b.size() != x.size()) {
    reject("conjugate_gradient: b has ", b.size(), " entries, but x has ", x.size(), ".");
  }
  double largest = 0;
  for (const double value : b) {
    if (!std::isfinite(value)) reject("the right-hand side must be finite, but holds ", value, ".");
    largest = std::max(largest, std::abs(value));
  }
  if (largest < std::numeric_limits<double>::min()) {
    std::ranges::fill(x, 0.0);
    return {};
  }
  const double scale = std::ldexp(1.0, -std::ilogb(largest));
  const double whole =
      sum_over(std::ssize(b), monitor, [&](Index i) { return (scale * b[i]) * (scale * b[i]); });
  const double goal = options.tolerance * options.tolerance * whole;
  const Index limit =
      options.max_iterations > 0 ? options.max_iterations : 1000 + 10 * std::ssize(b);

  Iteration iteration(matrix, preconditioner, b, x, scale, monitor);
  Index steps = 0;
  double squared = iteration.restart();
  // The updated residual drifts from the true one, so start again while that still helps.
  for (double before = std::numeric_limits<double>::infinity();
       squared > goal && squared < before / 16 && steps < limit;) {
    steps += iteration.descend(goal, std::max(1e4 * goal, 1e-14 * whole), limit - steps);
    before = std::exchange(squared, iteration.restart());
  }
  return {.residual = std::sqrt(squared / whole), .iterations = steps};
}

LinearMap jacobi_preconditioner(Buffer<double> diagonal, Monitor& monitor) {
  for (double& value : diagonal) value = value > 0 ? 1 / value : 0;
  return
      [inverse = std::move(diagonal), &monitor](std::span<const double> in, std::span<double> out) {
        for_each_index(std::ssize(in), monitor, [&](Index i) { out[i] = inverse[i] * in[i]; });
      };
}

SolveReport solve_channels(
    std::span<const double> b, Index channels, std::span<double> x,
    const std::function<SolveReport(std::span<const double>, std::span<double>)>& solve) {
  if (channels == 1) {
    std::ranges::fill(x, 0.0);
    return solve(b, x);
  }
  const Index rows = channels > 0 ? std::ssize(b) / channels : 0;
  Buffer<double> right(rows);
  Buffer<double> solution(rows);
  SolveReport report;
  for (Index channel = 0; channel < channels; ++channel) {
    for (Index row = 0; row < rows; ++row) right[row] = b[row * channels + channel];
    std::ranges::fill(solution, 0.0);
    report.include(solve(right, solution));
    for (Index row = 0; row < rows; ++row) x[row * channels + channel] = solution[row];
  }
  return report;
}

SolveReport jacobi_cg(const SparseMatrix& matrix, std::span<const double> b, Index channels,
                      std::span<double> x, const IterationOptions& options, Monitor& monitor) {
  if (matrix.rows != matrix.cols || std::ssize(b) != matrix.rows * channels ||
      b.size() != x.size()) {
    reject("jacobi_cg: needs a square matrix, and ", channels, " numbers a row in b and x; got ",
           matrix.rows, " by ", matrix.cols, ", with ", b.size(), " and ", x.size(), " numbers.");
  }
  const LinearMap preconditioner = jacobi_preconditioner(diagonal_of(matrix), monitor);
  const LinearMap apply = [&](std::span<const double> in, std::span<double> out) {
    multiply(matrix, in, 1, out, monitor);
  };
  return solve_channels(b, channels, x, [&](std::span<const double> right, std::span<double> out) {
    return conjugate_gradient(apply, preconditioner, right, out, options, monitor);
  });
}

}  // namespace cofacet
