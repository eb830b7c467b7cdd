#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/complex/delaunay.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>

#include "complex/delaunay/integers.hpp"

namespace cofacet {
namespace {

using detail::BigInteger;
using Rows = std::vector<std::vector<BigInteger>>;

/// By fraction-free elimination (Bareiss), which the triangulation does not use.
BigInteger determinant(Rows rows) {
  BigInteger last_pivot = 1;
  int sign = 1;
  for (std::size_t j = 0; j < rows.size(); ++j) {
    std::size_t pivot = j;
    while (pivot < rows.size() && rows[pivot][j] == 0) ++pivot;
    if (pivot == rows.size()) return 0;
    if (pivot != j) sign = -sign;
    std::swap(rows[j], rows[pivot]);
    for (std::size_t i = j + 1; i < rows.size(); ++i) {
      for (std::size_t m = j + 1; m < rows.size(); ++m) {
        rows[i][m] = (rows[i][m] * rows[j][j] - rows[i][j] * rows[j][m]) / last_pivot;
      }
    }
    last_pivot = rows[j][j];
  }
  return sign * last_pivot;
}

/// The sign of the determinant with the rows (1, x), or (1, x, |x|^2) if there is one row more.
int sign_of(MatrixView points, std::span<const Vertex> vertices, std::vector<Vertex> more) {
  more.insert(more.begin(), vertices.begin(), vertices.end());
  Rows rows;
  for (const Vertex vertex : more) {
    auto& row = rows.emplace_back(1, 1);
    BigInteger square = 0;
    for (Index axis = 0; axis < points.cols(); ++axis) {
      const BigInteger& x = row.emplace_back(std::ldexp(points(vertex, axis), 120));
      square += x * x;
    }
    if (row.size() < more.size()) row.push_back(square);
  }
  return determinant(rows).sign();
}

/// Simplices that lie on opposite sides of inner facets and have a convex boundary form a
/// triangulation. If no sphere holds a neighbour's apex, it is a Delaunay triangulation.
void check_delaunay(MatrixView points) {
  const Complex complex = delaunay(points);
  const int d = static_cast<int>(points.cols());
  BOOST_REQUIRE_EQUAL(complex.dim(), d);
  Index faults = 0;
  for (Index v = 0; v < points.rows(); ++v) faults += complex.cofacets(0)[v].empty() ? 1 : 0;
  for (Index f = 0; f < complex.size(d - 1); ++f) {
    const auto facet = complex.cells(d - 1)[f];
    std::vector<Vertex> apexes;
    for (const Cell top : complex.cofacets(d - 1)[f]) {
      std::ranges::set_difference(complex.cells(d)[top], facet, std::back_inserter(apexes));
    }
    const int side = sign_of(points, facet, {apexes[0]});
    bool valid = side != 0 && apexes.size() <= 2;
    if (apexes.size() == 2) {
      valid = valid && sign_of(points, facet, {apexes[1]}) == -side &&
              sign_of(points, facet, apexes) != -side;
    }
    for (Vertex v = f % 4; apexes.size() == 1 && v < points.rows(); v += 4) {
      valid = valid && sign_of(points, facet, {v}) != -side;
    }
    faults += valid ? 0 : 1;
  }
  BOOST_CHECK_EQUAL(faults, 0);
  Index euler = 0;
  for (int k = 0; k <= d; ++k) euler += k % 2 == 0 ? complex.size(k) : -complex.size(k);
  BOOST_CHECK_EQUAL(euler, 1);
}

BOOST_AUTO_TEST_CASE(delaunay_spheres_are_empty_on_degenerate_points) {
  Random random(1);
  for (const auto& [d, n] : {std::pair{1, 40}, {2, 196}, {3, 100}, {4, 36}, {5, 20}}) {
    const auto side = static_cast<Index>(std::ceil(std::pow(n, 1.0 / d)));
    const std::vector<Index> nodes = random.permutation(std::lround(std::pow(side, d)));
    for (const std::string_view shape : {"cube", "grid", "offset", "sphere", "nearly flat"}) {
      if (d == 1 && shape == "sphere") continue;
      std::vector<double> values;
      for (Index i = 0; i < n; ++i) {
        std::vector<double> x(d);
        double squares = 0;
        for (Index axis = 0, node = nodes[i]; axis < d; ++axis, node /= side) {
          x[axis] = random.uniform() - 0.5;
          squares += x[axis] * x[axis];
          if (shape == "grid") x[axis] = 0.1 * static_cast<double>(node % side);
          if (shape == "offset") x[axis] = 1e9 + static_cast<double>(node % side);
        }
        if (shape == "nearly flat") x[d - 1] = 0.3 * x[0] + 0.1;
        for (const double value : x) {
          values.push_back(shape == "sphere" ? value / std::sqrt(squares) : value);
        }
      }
      BOOST_TEST_CONTEXT(shape << " in " << d) { check_delaunay({values.data(), n, d}); }
    }
  }
}

BOOST_AUTO_TEST_CASE(delaunay_fills_cavities_with_hundreds_of_facets) {
  Random random(2);
  for (const Index d : {2, 3}) {
    // Points on two skew lines, or on a circle, and then some that see most of them.
    std::vector<double> values;
    const Index n = d == 2 ? 400 : 90;
    for (Index i = 0; i < n; ++i) {
      const double t = random.uniform() * 6.28;
      const double radius = i < 3 ? 0.01 * t : 1;
      if (d == 2) values.insert(values.end(), {radius * std::cos(t), radius * std::sin(t)});
      if (d == 3 && i % 2 == 0) values.insert(values.end(), {t - 3, 0, 5 * radius});
      if (d == 3 && i % 2 == 1) values.insert(values.end(), {0, t - 3, -5 * radius});
    }
    check_delaunay({values.data(), n, d});
  }
}

BOOST_AUTO_TEST_CASE(wrapping_integers_agree_with_big_ones) {
  Random random(3);
  for (int trial = 0; trial < 500; ++trial) {
    const auto draw = [&] { return detail::Dyadic(std::ldexp(random.normal(), random.below(60))); };
    const auto polynomial = [a = draw(), b = draw(), c = draw()]<class Integer>(Integer sum) {
      sum += a.in_units<Integer>(-90) * b.in_units<Integer>(-90);
      sum -= c.in_units<Integer>(-200);
      return std::pair(sum.sign(), BigInteger(sum * sum));
    };
    BOOST_CHECK(polynomial(detail::WrappingInteger<10>{}) == polynomial(BigInteger{}));
  }
}

}  // namespace
}  // namespace cofacet
