#include <cofacet/embed/tsne.hpp>

#include <cmath>
#include <numeric>
#include <vector>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/linalg/pca.hpp>

#include "embed/repulsion.hpp"

namespace cofacet {
namespace {

constexpr double kAngle = 0.35;

double exact_loss(const Affinities& p, const Matrix& y, Matrix& gradient, Monitor& monitor) {
  const Index n = y.rows();
  Matrix push(n, y.cols());
  std::vector<double> totals(n);
  std::vector<double> energies(n);
  const auto squared = [&](Index i, Index j) {
    double sum = 0;
    for (Index k = 0; k < y.cols(); ++k) sum += (y(i, k) - y(j, k)) * (y(i, k) - y(j, k));
    return sum;
  };
  const auto add = [&](Matrix& forces, Index i, Index j, double weight) {
    for (Index k = 0; k < y.cols(); ++k) forces(i, k) += weight * (y(i, k) - y(j, k));
  };
  parallel_ranges(n, 32, monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0; j < n; ++j) {
        const double t = j == i ? 0 : 1 / (1 + squared(i, j));
        totals[i] += t;
        add(push, i, j, t * t);
      }
      for (Index entry = p.ranges[i].begin; entry < p.ranges[i].end; ++entry) {
        const double inverse = 1 + squared(i, p.columns[entry]);
        energies[i] += p.values[entry] * std::log(inverse);
        add(gradient, i, p.columns[entry], 4 * p.values[entry] / inverse);
      }
    }
  });
  const double z = std::accumulate(totals.begin(), totals.end(), 0.0);
  for (Index i = 0; i < n * y.cols(); ++i) gradient.values()[i] -= 4 / z * push.values()[i];
  return std::accumulate(energies.begin(), energies.end(), 0.0) + std::log(z) - p.entropy;
}

double tree_loss(const Affinities& p, const Matrix& y, Matrix& gradient, Monitor& monitor) {
  const detail::MapPoints points(y.view(), column_means(y.view()));
  detail::MapPoints pull(y.rows(), y.cols());
  detail::MapPoints push(y.rows(), y.cols());
  const double z = detail::Repulsion(points, monitor).repel(points, kAngle, push, monitor);
  parallel_ranges(y.rows(), 256, monitor, [&](Index begin, Index end) {
    kernels::active().tsne->attract(p.view(), points.row(0), points.axes(), begin, end,
                                    pull.row(0));
    for (Index i = begin; i < end; ++i) {
      for (Index k = 0; k < y.cols(); ++k) {
        gradient(i, k) = 4 * (pull.row(i)[k] - push.row(i)[k] / z);
      }
    }
  });
  return detail::divergence(p, points, z, monitor);
}

}  // namespace

NeighborStructure::NeighborStructure(const MetricSpace& space, double perplexity, Monitor& monitor)
    : affinities_(joint_affinities(space, perplexity, monitor)) {}

double NeighborStructure::loss(const Matrix& output, Matrix& gradient, Monitor& monitor) {
  if (output.rows() != affinities_.size() || output.cols() < 1) {
    reject("the output must have the structure's ", affinities_.size(),
           " rows and at least one column, got shape (", output.rows(), ", ", output.cols(), ").");
  }
  const bool exact = output.rows() <= kExactRows || output.cols() > 3;
  return (exact ? exact_loss : tree_loss)(affinities_, output, gradient, monitor);
}

}  // namespace cofacet
