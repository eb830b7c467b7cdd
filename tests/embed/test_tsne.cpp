#include <algorithm>
#include <cmath>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/embed/fidelity.hpp>
#include <cofacet/embed/tsne.hpp>

#include "embed/repulsion.hpp"
#include "samples.hpp"

namespace cofacet {
namespace {

Matrix normal(Index rows, Index cols, double deviation) {
  Random random(rows + cols);
  Matrix points(rows, cols);
  for (double& value : points.values()) value = deviation * random.normal();
  return points;
}

double relative_error(std::span<const double> found, std::span<const double> wanted) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    error += std::pow(found[i] - wanted[i], 2);
    size += wanted[i] * wanted[i];
  }
  return std::sqrt(error / size);
}

/// Returns Z.
double slow_repulsion(const Matrix& y, Matrix& forces) {
  double z = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    for (Index j = 0; j < y.rows(); ++j) {
      double inverse = 1;
      for (Index k = 0; k < y.cols(); ++k) inverse += (y(i, k) - y(j, k)) * (y(i, k) - y(j, k));
      z += i == j ? 0 : 1 / inverse;
      for (Index k = 0; k < y.cols(); ++k) forces(i, k) += (y(i, k) - y(j, k)) / inverse / inverse;
    }
  }
  return z;
}

BOOST_AUTO_TEST_SUITE(t_sne)

BOOST_AUTO_TEST_CASE(each_row_has_the_perplexity_asked_for) {
  Monitor monitor;
  Matrix points = normal(200, 3, 1);
  for (double& value : points.values()) value = std::exp(4 * value);
  const NeighborGraph graph = neighbor_graph(PointCloud(points.view()), {.count = 37}, monitor);
  for (const double perplexity : {1.5, 12.0, 36.0}) {
    const Buffer<float> p = conditional_affinities(graph, 200, perplexity, monitor);
    for (Index i = 0; i < 200; ++i) {
      double entropy = 0;
      for (const double x : std::span(p).subspan(i * 37, 37))
        entropy -= x > 0 ? x * std::log(x) : 0;
      BOOST_REQUIRE_SMALL(entropy - std::log(perplexity), 2e-5);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_gradient_matches_finite_differences) {
  Monitor monitor;
  NeighborStructure structure(samples::cloud(samples::Shape::gaussian, 30, 5, 0), 4, monitor);
  for (const Index columns : {1, 2, 3, 5}) {
    Matrix y = normal(30, columns, 2);
    Matrix gradient(30, columns);
    Matrix differences(30, columns);
    structure.loss(y, gradient, monitor);
    for (Index i = 0; i < 30 * columns; ++i) {
      for (const double step : {1e-5, -1e-5}) {
        Matrix moved = y;
        Matrix unused(30, columns);
        moved.values()[i] += step;
        differences.values()[i] += structure.loss(moved, unused, monitor) / (2 * step);
      }
    }
    BOOST_TEST(relative_error(gradient.values(), differences.values()) < 1e-6);
  }
}

BOOST_AUTO_TEST_CASE(the_tree_gives_nearly_the_exact_loss_and_gradient) {
  constexpr Index kRows = NeighborStructure::kExactRows + 231;
  Monitor monitor;
  NeighborStructure structure(samples::cloud(samples::Shape::gaussian, kRows, 5, 0), 10, monitor);
  for (const Index columns : {1, 2, 3}) {
    const Matrix y = normal(kRows, columns, 10);
    Matrix wide(kRows, 4);  // Columns of zeros change nothing, but are summed exactly.
    for (Index i = 0; i < kRows; ++i) std::ranges::copy(y.row(i), wide.row(i).begin());
    Matrix gradient(kRows, columns);
    Matrix wanted(kRows, 4);
    const double loss = structure.loss(y, gradient, monitor);
    BOOST_CHECK_SMALL(loss - structure.loss(wide, wanted, monitor), 0.01);
    for (Index i = 0; i < kRows; ++i) std::ranges::copy(gradient.row(i), wide.row(i).begin());
    BOOST_TEST(relative_error(wide.values(), wanted.values()) < 0.01);
  }
}

BOOST_AUTO_TEST_CASE(repulsion_is_accurate_at_every_size_and_scale) {
  Monitor monitor;
  for (const Index rows : {2, 17, 601}) {
    for (const double deviation : {1e-4, 0.5, 20.0, 1e4}) {
      for (const Index columns : {1, 2, 3}) {
        const Matrix y = normal(rows, columns, deviation);
        Matrix wanted(rows, columns);
        const double z = slow_repulsion(y, wanted);
        const detail::MapPoints points(y.view(), std::vector<double>(columns));
        detail::Repulsion repulsion(points, monitor);
        for (const auto& [angle, tolerance] : {std::pair(0.0, 2e-3), std::pair(0.5, 0.04)}) {
          detail::MapPoints forces(rows, columns);
          BOOST_CHECK_SMALL(repulsion.repel(points, angle, forces, monitor) / z - 1, tolerance);
          Matrix found(rows, columns);
          for (Index i = 0; i < rows; ++i)
            std::copy_n(forces.row(i), columns, found.row(i).begin());
          BOOST_TEST(relative_error(found.values(), wanted.values()) < tolerance);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_map_is_fitted_extended_and_judged) {
  Monitor monitor;
  Matrix points = normal(330, 6, 1);
  for (Index i = 0; i < 330; ++i) points(i, i % 3) += 30;
  const PointCloud known({points.row(0).data(), 300, 6});
  const PointCloud fresh({points.row(300).data(), 30, 6});
  for (const Index columns : {2, 3}) {
    const Tsne fit = tsne(known, {.n_components = columns});
    const Matrix placed =
        tsne_transform(fit.embedding.view(),
                       nearest_rows(known, fresh, kTsneTransformNeighbors, monitor), monitor);
    const NeighborGraph landed =
        nearest_rows(PointCloud(fit.embedding.view()), PointCloud(placed.view()), 1, monitor);
    for (Index i = 0; i < 30; ++i) BOOST_TEST(landed.rows[i] % 3 == i % 3);

    const Fidelity kept = fidelity(known, fit.embedding.view(), {.sample = 100, .landmarks = 50});
    BOOST_TEST(kept.trustworthiness > 0.95);
    BOOST_CHECK_SMALL(kept.kl_divergence - fit.kl_divergence, 0.05);
    BOOST_TEST(std::ranges::count(kept.pieces, Fate::kept, &FeatureFate::fate) == 3);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
