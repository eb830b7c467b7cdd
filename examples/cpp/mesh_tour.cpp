// The homology, strata, persistence and spectrum of a torus of triangles.

#include <cmath>
#include <exception>
#include <iostream>
#include <numbers>
#include <vector>

#include <cofacet/cofacet.hpp>

int main() try {
  using cofacet::Index;
  constexpr Index kSide = 40;
  const auto vertex = [](Index i, Index j) { return i % kSide * kSide + j % kSide; };
  std::vector<double> positions;
  std::vector<double> heights;
  std::vector<Index> triangles;
  for (Index i = 0; i < kSide; ++i) {
    for (Index j = 0; j < kSide; ++j) {
      const double around = 2 * std::numbers::pi * static_cast<double>(i) / kSide;
      const double tube = 2 * std::numbers::pi * static_cast<double>(j) / kSide;
      const double radius = 2 + std::cos(tube);
      heights.push_back(radius * std::cos(around));
      positions.insert(positions.end(),
                       {radius * std::sin(around), std::sin(tube), heights.back()});
      triangles.insert(triangles.end(), {vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1),
                                         vertex(i, j), vertex(i + 1, j + 1), vertex(i, j + 1)});
    }
  }
  const cofacet::MatrixView points(positions.data(), kSide * kSide, 3);
  const cofacet::Complex mesh({triangles, 3}, {.points = points});

  std::cout << "loops: " << cofacet::betti(mesh)[1] << '\n';

  cofacet::Monitor monitor;
  std::cout << "shape: " << cofacet::describe(cofacet::stratify(mesh), 0, monitor).shape << '\n';

  const auto by_height = cofacet::persistence(mesh, cofacet::lower_star(mesh, heights));
  std::cout << "the first loop closes at height " << by_height.bars(1)[0].birth << '\n';

  const auto of_points = cofacet::alpha(points);
  std::cout << "its points' loops are " << cofacet::bottleneck(of_points.bars(1), {})
            << " from none\n";

  const cofacet::Spectrum lowest = cofacet::spectrum(cofacet::Geometry(mesh), 1, 3);
  std::cout << "lowest eigenvalues on edges:";
  for (const double value : lowest.values) std::cout << ' ' << value;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
