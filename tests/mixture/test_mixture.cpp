#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <cmath>

#include <cofacet/core/random.hpp>
#include <cofacet/mixture/clusters.hpp>

namespace cofacet {
namespace {

Matrix blobs(Index n, Index d, Index k, double gap) {
  Random random(d);
  Matrix centres(k, d);
  for (double& value : centres.values()) value = gap * random.normal() / std::sqrt(d);
  Matrix rows(n, d);
  for (Index row = 0; row < n; ++row) {
    for (Index col = 0; col < d; ++col) rows(row, col) = centres(row % k, col) + random.normal();
  }
  return rows;
}

/// Components of variance 1 on a line.
Mixture on_a_line(const std::vector<double>& means, const std::vector<double>& weights) {
  Mixture mixture{.weights = weights, .means = Matrix(std::ssize(means), 1)};
  std::ranges::copy(means, mixture.means.values().begin());
  mixture.set_covariances(std::vector(means.size(), 1.0));
  return mixture;
}

BOOST_AUTO_TEST_CASE(the_bound_of_lazy_em_never_falls) {
  for (const CovarianceType type : {CovarianceType::full, CovarianceType::tied,
                                    CovarianceType::diag, CovarianceType::spherical}) {
    for (const Index d : {3, 14}) {
      Matrix rows = blobs(1500, d, 6, d == 3 ? 16 : 6);
      for (Index row = 0; row < rows.rows(); row += 7) rows(row, row % d) = NAN;
      const MixtureFit fit = fit_mixture(
          rows.view(), {.n_components = 9, .covariance_type = type, .tol = 1e-5, .noise = d == 3});
      BOOST_TEST(fit.step_bounds.size() > fit.lower_bounds.size());
      for (std::size_t i = 1; i < fit.step_bounds.size(); ++i) {
        BOOST_TEST(fit.step_bounds[i] > fit.step_bounds[i - 1] - 1e-6);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(one_component_has_the_rows_moments_at_every_width) {
  for (Index d = 1; d <= 41; ++d) {
    const Matrix rows = blobs(300, d, 2, 3);
    const MixtureFit fit = fit_mixture(rows.view(), {.reg_covar = 0});
    const Mixture& mixture = fit.mixture;
    double worst = 0;
    for (Index i = 0; i < d * d; ++i) {
      double sum = 0;
      for (Index row = 0; row < 300; ++row) {
        sum += (rows(row, i / d) - mixture.means(0, i / d)) * rows(row, i % d);
      }
      worst = std::max(worst, std::abs(sum / 300 - mixture.covariances[i]));
    }
    BOOST_TEST(worst < 1e-12);
    // The squared Mahalanobis distances have mean d.
    double expected = -0.5 * d * (1 + std::log(2 * std::numbers::pi));
    for (Index col = 0; col < d; ++col) expected += std::log(mixture.whiteners[col * (d + 1)]);
    BOOST_TEST(std::abs(fit.lower_bound - expected) < 1e-10);
  }
}

BOOST_AUTO_TEST_CASE(chunks_that_keep_nothing_give_the_same_fit) {
  const Matrix rows = blobs(3000, 4, 70, 30);
  const MixtureOptions options{.n_components = 70, .tol = 1e-4};
  Monitor monitor;
  const ChunkMap halves = [&](const MixtureRequest& request) {
    MixtureReply total;
    for (const Index half : {0, 1}) {
      MixtureMemo lost;
      const MixtureChunk chunk{{rows.row(half * 1500).data(), 1500, 4}, {}, half};
      const MixtureRequest received = request_from_bytes(to_bytes(request));
      total.merge(reply_from_bytes(to_bytes(answer(received, chunk, lost, monitor))));
    }
    return total;
  };
  const MixtureFit whole = fit_mixture(rows.view(), options);
  BOOST_TEST(whole.step_bounds.size() > whole.lower_bounds.size());
  BOOST_TEST(std::abs(fit_mixture(halves, options, monitor).lower_bound - whole.lower_bound) <
             1e-9);
}

BOOST_AUTO_TEST_CASE(a_dip_below_half_separates_components) {
  Monitor monitor;
  // At distance s, the middle has 2 exp(-s^2 / 8) of a peak's density: a half at s = 3.33.
  const auto groups = [&](const Mixture& mixture) {
    return group_components(mixture, std::nullopt, 0.5, monitor);
  };
  BOOST_TEST(groups(on_a_line({0, 3.2}, {0.5, 0.5})) == std::vector<Index>({0, 0}));
  BOOST_TEST(groups(on_a_line({0, 3.4}, {0.5, 0.5})) == std::vector<Index>({0, 1}));
  // A low component between two peaks joins one, and does not bridge them.
  BOOST_TEST(groups(on_a_line({0, 4, 8}, {0.4, 0.01, 0.59})) == std::vector<Index>({1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(contrasts_compare_a_cluster_with_the_others) {
  const double values[] = {5, 0, 5, 2, 5, 10, 5, 12, 0, 99};
  const Index labels[] = {0, 0, 1, 1, -1};
  Monitor monitor;
  const auto contrasts = contrast_clusters({values, 5, 2}, labels, 1, monitor);
  BOOST_TEST(contrasts[1][0].column == 1);
  BOOST_TEST(contrasts[1][0].mean == 11, boost::test_tools::tolerance(1e-12));
  BOOST_TEST(contrasts[0][0].effect == -10, boost::test_tools::tolerance(1e-9));
}

}  // namespace
}  // namespace cofacet
