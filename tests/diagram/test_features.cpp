#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

#include <cofacet/diagram/features.hpp>
#include <cofacet/homology/rips_batch.hpp>
#include <cofacet/metric/delay_embedding.hpp>

namespace cofacet {
namespace {

constexpr std::array<Bar, 2> kNested = {{{0, 4}, {1, 3}}};

BOOST_AUTO_TEST_CASE(nested_bars_have_the_features_that_their_picture_shows) {
  const std::array<Bars, 1> diagrams = {kNested};
  const CurveOptions grid{.resolution = 5, .sample_range = Interval{0, 4}, .scaling = Scaling{}};
  BOOST_CHECK(landscapes(diagrams, 2, grid).values ==
              Buffer<double>({0, 1, 2, 1, 0, 0, 0, 1, 0, 0}));
  BOOST_CHECK(betti_curves(diagrams, grid).values == Buffer<double>({1, 2, 2, 1, 0}));
  BOOST_CHECK_CLOSE(persistence_entropies(diagrams).values[0],
                    std::log(3) - 2 * std::numbers::ln2 / 3, 1e-12);
  const auto image = persistence_images(diagrams, {.sigma = 0.001, .scaling = Scaling{}});
  BOOST_CHECK_CLOSE(std::reduce(image.values.begin(), image.values.end()), 4 + 2, 1e-12);
  BOOST_CHECK_THROW((void)persistence_images(diagrams, {.scaling = Scaling{.mean = {1}}}),
                    std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(fitted_options_put_further_diagrams_on_the_same_grid) {
  const std::array<Bars, 2> diagrams = {Bars(kNested).last(1), kNested};
  const auto train = persistence_images(diagrams);
  const auto test = persistence_images(std::span(diagrams).first(1), train.fitted);
  BOOST_CHECK(std::ranges::equal(test.values, std::span(train.values).first(train.columns)));
}

BOOST_AUTO_TEST_CASE(a_wave_becomes_a_loop_and_a_ramp_does_not) {
  const std::array<float, 5> wave = {0, 1, 0, -1, 0};
  const std::array<double, 4> ramp = {0, 1, 2, 3};
  const auto square = delay_embedding({wave.data(), 5, 1}, {.dimension = 2});
  const auto line = delay_embedding({ramp.data(), 4, 1}, {.dimension = 2});
  const std::array clouds = {MatrixView(square.data(), 4, 2), MatrixView(line.data(), 3, 2)};
  const std::vector<Barcode> barcodes = rips_batch(clouds);
  BOOST_CHECK(barcodes[0][1] == std::vector<Bar>({{std::numbers::sqrt2, 2}}));
  BOOST_CHECK(barcodes[1][1].empty());
}

}  // namespace
}  // namespace cofacet
