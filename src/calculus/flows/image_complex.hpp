#pragma once

#include <span>

#include <cofacet/complex/complex.hpp>

namespace cofacet::detail {

/// The cubes of the pixels that have entered at one scale, as a complex. Pixel i has its centre at
/// position i.
class ImageComplex {
 public:
  /// `entered` marks the pixels, in row-major order. Cubes above `max_dim` are left out.
  ImageComplex(std::span<const Index> shape, const std::vector<bool>& entered, int max_dim,
               Monitor& monitor);

  [[nodiscard]] const Complex& complex() const { return complex_; }
  /// The cell of a cube in doubled coordinates, or kNoCell.
  [[nodiscard]] Cell find(std::span<const Index> cube) const;

 private:
  void mark_cubes(std::span<const Index> shape, const std::vector<bool>& entered, Monitor& monitor);
  void coordinates_of(Index place, std::span<Index> cube) const;

  std::vector<Index> steps_;  // Along each axis of the doubled grid.
  Buffer<Cell> cells_;        // For each place in that grid.
  Complex complex_;
};

}  // namespace cofacet::detail
