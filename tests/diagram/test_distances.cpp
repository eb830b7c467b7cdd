#include <cofacet/diagram/distances.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet {
namespace {

std::vector<Bar> whole_bars(Random& random, Index count, Index range) {
  std::vector<Bar> bars(count);
  for (Bar& bar : bars) {
    bar.birth = static_cast<double>(random.below(range));
    bar.death = bar.birth + static_cast<double>(random.below(range));
  }
  return bars;
}

/// The move of row i to row j, where a row that does not exist is the diagonal.
double move(Bars a, Bars b, Index i, Index j) {
  const bool in_a = i >= 0 && i < std::ssize(a);
  const bool in_b = j >= 0 && j < std::ssize(b);
  if (in_a && in_b) {
    return std::max(std::abs(a[i].birth - b[j].birth), std::abs(a[i].death - b[j].death));
  }
  const Bar alone = in_a ? a[i] : in_b ? b[j] : Bar{0, 0};
  return (alone.death - alone.birth) / 2;
}

BOOST_AUTO_TEST_SUITE(distances)

BOOST_AUTO_TEST_CASE(exact_distances_equal_the_best_of_all_permutations) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<Bar> a = whole_bars(random, random.below(5), 6);
    const std::vector<Bar> b = whole_bars(random, random.below(4), 6);
    std::vector<Index> order(a.size() + b.size());
    std::iota(order.begin(), order.end(), Index{0});
    double least_longest = 1e9;
    double least_sum = 1e9;
    do {
      double longest = 0;
      double sum = 0;
      for (Index i = 0; i < std::ssize(order); ++i) {
        longest = std::max(longest, move(a, b, i, order[i]));
        sum += move(a, b, i, order[i]);
      }
      least_longest = std::min(least_longest, longest);
      least_sum = std::min(least_sum, sum);
    } while (std::ranges::next_permutation(order).found);
    BOOST_TEST(bottleneck(a, b) == least_longest);
    BOOST_TEST(wasserstein(a, b) == least_sum);
  }
}

BOOST_AUTO_TEST_CASE(matchings_of_large_diagrams_attain_their_distances) {
  Random random(2);
  const std::vector<Bar> a = whole_bars(random, 1500, 60);
  const std::vector<Bar> b = whole_bars(random, 1100, 70);
  const auto moves = [&](const Matching& matching) {
    std::vector<double> lengths;
    for (std::size_t k = 0; k < matching.pairs.size(); k += 2) {
      lengths.push_back(move(a, b, matching.pairs[k], matching.pairs[k + 1]));
    }
    return lengths;
  };
  const Matching longest = bottleneck_matching(a, b);
  const Matching summed = wasserstein_matching(a, b);
  const std::vector<double> lengths = moves(summed);
  BOOST_TEST(std::ranges::max(moves(longest)) == longest.distance);
  BOOST_TEST(std::accumulate(lengths.begin(), lengths.end(), 0.0) == summed.distance);
  BOOST_TEST(std::ranges::max(lengths) >= longest.distance);
  // Carriere, Cuturi and Oudot's bound.
  BOOST_TEST(sliced_wasserstein(a, b) <= 2 * std::sqrt(2) * summed.distance);
}

BOOST_AUTO_TEST_CASE(a_step_against_the_sinkhorn_gradient_lowers_the_divergence) {
  Random random(3);
  const std::vector<Bar> a = whole_bars(random, 50, 100);
  std::vector<Bar> b = whole_bars(random, 40, 100);
  std::erase_if(b, [](Bar bar) { return bar.birth == bar.death; });
  const SinkhornDivergence before = sinkhorn(a, b);
  double slope = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    const Bar gradient = before.gradient_b[i];
    b[i] = {b[i].birth - 1e-5 * gradient.birth, b[i].death - 1e-5 * gradient.death};
    slope += gradient.birth * gradient.birth + gradient.death * gradient.death;
  }
  BOOST_TEST(before.converged);
  BOOST_CHECK_CLOSE(before.value - sinkhorn(a, b).value, 1e-5 * slope, 0.1);
}

BOOST_AUTO_TEST_CASE(pairwise_takes_the_metric_from_the_options) {
  const std::vector<Bar> a = {{0, 2}, {10, 14}};
  const std::vector<Bars> diagrams = {a, {}};
  BOOST_TEST(pairwise(diagrams).values == (std::vector<double>{0, 2, 2, 0}));
  BOOST_TEST(pairwise(diagrams, WassersteinOptions{}).values == (std::vector<double>{0, 3, 3, 0}));
  BOOST_CHECK_THROW((void)pairwise(diagrams, BottleneckOptions{.infinite = {true, 1.0}}),
                    std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(a_callback_can_cancel) {
  Random random(4);
  const std::vector<Bar> a = whole_bars(random, 30'000, 1000);
  const SinkhornOptions options{.progress = [](const Progress&) { return false; }};
  BOOST_CHECK_THROW((void)sinkhorn(a, {}, options), Cancelled);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
