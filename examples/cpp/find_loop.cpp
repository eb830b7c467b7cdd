// Finds the loop in a noisy circle, and the rows that form it.

#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include <cofacet/cofacet.hpp>
#include <cofacet/core/random.hpp>

int main() try {
  constexpr cofacet::Index kRows = 500;
  cofacet::Random random(0);
  std::vector<double> points;
  for (cofacet::Index row = 0; row < kRows; ++row) {
    const double angle = 2 * std::numbers::pi * random.uniform();
    points.push_back(std::cos(angle) + 0.05 * random.normal());
    points.push_back(std::sin(angle) + 0.05 * random.normal());
  }

  const cofacet::Persistence result =
      cofacet::rips(cofacet::MatrixView(points.data(), kRows, 2), {.max_dim = 1});

  std::cout << "loops that stand out: " << result.significant(1).size() << '\n';
  for (const cofacet::Index bar : result.significant(1)) {
    const auto [birth, death] = result.bars(1)[bar];
    const cofacet::Chain cycle = result.cycle(1, bar);
    std::cout << "born at " << birth << ", filled at " << death << ", through "
              << cycle.coefficients.size() << " edges, such as rows " << cycle.simplices[0]
              << " and " << cycle.simplices[1] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
