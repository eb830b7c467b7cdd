#include <array>
#include <limits>
#include <string>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/homology/cubical.hpp>
#include <cofacet/homology/filtration.hpp>

namespace cofacet {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

BOOST_AUTO_TEST_CASE(a_triangle_fills_its_loop) {
  const std::array<Index, 3> labels = {900, 17, 4096};
  const Complex triangle(VertexLists(labels, 3));
  const Persistence result = persistence(triangle, {{0, 0, 0}, {1, 2, 3}, {5}}, {.field = 3});
  BOOST_CHECK(result.diagram(1).bars == std::vector<Bar>({{3, 5}}));
  BOOST_CHECK(result.cycle(1, 0).simplices == std::vector<Index>({17, 900, 17, 4096, 900, 4096}));
  BOOST_CHECK(result.cycle(1, 0).coefficients == std::vector<Index>({1, 2, 1}));
  BOOST_CHECK_THROW(static_cast<void>(result.cycle(1, 1)), std::out_of_range);
  BOOST_CHECK_EXCEPTION(static_cast<void>(persistence(triangle, {{0, 0, 0}, {1, 6, 3}, {5}})),
                        FiltrationError, [](const FiltrationError& error) {
                          return std::string(error.what()).find("[17, 4096]") != std::string::npos;
                        });
}

BOOST_AUTO_TEST_CASE(an_image_is_read_by_rows) {
  const std::vector<float> pixels = {0, 5, 1, 2, 5, 3};
  const Persistence result = cubical(ImageView(std::span(pixels), {2, 3}));
  BOOST_CHECK(result.diagram(0).bars == std::vector<Bar>({{0, kInfinity}, {1, 5}}));
  BOOST_CHECK(result.diagram(0).birth_simplices == std::vector<Index>({0, 0, 0, 2}));
  BOOST_CHECK_THROW(ImageView(std::span(pixels), {2, 2}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(the_bars_of_a_volume_do_not_depend_on_the_order_of_its_axes) {
  constexpr Index kSide = 24;
  Random random(1);
  std::vector<double> pixels(kSide * kSide * kSide);
  for (double& pixel : pixels) pixel = random.uniform();
  std::vector<double> turned(pixels.size());
  for (Index i = 0; i < std::ssize(pixels); ++i) {
    turned[i % kSide * kSide * kSide + i / kSide] = pixels[i];
  }
  const std::vector<Index> shape(3, kSide);
  const Persistence result = cubical(ImageView(std::span<const double>(pixels), shape));
  const Persistence other = cubical(ImageView(std::span<const double>(turned), shape));
  for (int k = 0; k < 3; ++k) {
    BOOST_CHECK(result.diagram(k).bars == other.diagram(k).bars);
    BOOST_TEST(!result.cycle(k, 0).coefficients.empty());
    BOOST_TEST(!result.cocycle(k, 0).coefficients.empty());
  }
}

}  // namespace
}  // namespace cofacet
