#include <cmath>
#include <numbers>

#include <boost/test/unit_test.hpp>

#include <cofacet/calculus/poisson.hpp>
#include <cofacet/calculus/spectrum.hpp>
#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {

constexpr Index kSide = 20;

/// A combinatorial torus of `side` by `side` vertices.
Geometry torus(Index side) {
  std::vector<Index> corners;
  for (Index v = 0; v < side * side; ++v) {
    const auto at = [&](Index i, Index j) { return (v / side + i) % side * side + (v + j) % side; };
    corners.insert(corners.end(), {at(0, 0), at(0, 1), at(1, 1), at(0, 0), at(1, 0), at(1, 1)});
  }
  return Geometry(Complex(VertexLists(corners, 3)));
}

BOOST_AUTO_TEST_CASE(the_solvers_agree_on_the_waves_of_a_torus) {
  const Geometry geometry = torus(kSide);
  const double lowest = 4 - 4 * std::cos(2 * std::numbers::pi / kSide);
  const Spectrum waves = spectrum(geometry, 0, 8);
  for (Index i = 1; i <= 6; ++i) BOOST_TEST(std::abs(waves.values[i] - lowest) < 1e-10);
  BOOST_TEST(waves.values[7] > 2 * lowest);

  const Solution cooled = heat(geometry, waves.vectors, 3);
  const Cochain filtered =
      filter(geometry, waves.vectors, [](double x) { return std::exp(-3 * x); });
  const Solution steady = PoissonSolver(geometry, 0).solve(waves.vectors);
  for (Index v = 0; v < kSide * kSide; ++v) {
    const double wave = waves.vectors.values()(v, 1);
    BOOST_TEST(std::abs(cooled.cochain.values()(v, 1) - std::exp(-3 * lowest) * wave) < 1e-9);
    BOOST_TEST(std::abs(filtered.values()(v, 1) - std::exp(-3 * lowest) * wave) < 1e-9);
    BOOST_TEST(std::abs(steady.cochain.values()(v, 1) - wave / lowest) < 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(eigenvectors_of_degree_one_split_by_their_value) {
  const Geometry geometry = torus(kSide);
  BOOST_TEST(harmonic_basis(geometry, 1).cochain.channels() == 2);
  const Matrix shares = hodge(geometry, spectrum(geometry, 1, 3).vectors).shares;
  BOOST_TEST(shares(1, 2) > 1 - 1e-12);
  BOOST_TEST(shares(2, 1) > 1 - 1e-12);
}

BOOST_AUTO_TEST_CASE(a_long_solve_can_be_cancelled) {
  const Geometry geometry = torus(kSide);
  const Cochain start = spectrum(geometry, 0, 2).vectors;
  const HeatOptions endless{.steps = Index{1} << 40,
                            .solver = {.progress = [](const Progress& /*now*/) { return false; }}};
  BOOST_CHECK_THROW(static_cast<void>(heat(geometry, start, 1, {}, {}, endless)), Cancelled);
}

}  // namespace
}  // namespace cofacet
