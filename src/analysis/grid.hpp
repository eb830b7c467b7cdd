#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/matrix_view.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet::detail {

/// A place or a size along three axes. Fewer axes are the last ones.
using Triple = std::array<Index, 3>;

/// The pixels of a series, an image or a volume.
struct Grid {
  Triple shape = {1, 1, 1};
  Buffer<double> values;

  [[nodiscard]] Index size() const { return shape[0] * shape[1] * shape[2]; }
  [[nodiscard]] Index flat(Triple at) const {
    return (at[0] * shape[1] + at[1]) * shape[2] + at[2];
  }
  [[nodiscard]] Triple place(Index pixel) const {
    return {pixel / (shape[1] * shape[2]), pixel / shape[2] % shape[1], pixel % shape[2]};
  }
  /// An axis of under three pixels has no inside, and so no border either.
  [[nodiscard]] bool is_on_border(Index pixel) const {
    const Triple at = place(pixel);
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] > 2 && (at[axis] == 0 || at[axis] == shape[axis] - 1)) return true;
    }
    return false;
  }
};

/// The means of blocks of `bins` pixels. The last block of an axis also takes the remainder.
/// @throws std::invalid_argument on a value that is not finite.
[[nodiscard]] Grid binned(MatrixView values, Triple shape, Triple bins, Monitor& monitor);

/// The size that 80% of the second differences stay within, along the axis where that is least.
/// Noise raises it, and slopes and a few edges do not.
[[nodiscard]] double roughness(const Grid& grid);

/// Finds connected sets of pixels, in time that follows their size.
class Flood {
 public:
  explicit Flood(const Grid& grid) : grid_(grid), is_reached_(grid.size()) {}

  /// The pixels at or below `level` that touch `seed`, also across corners.
  [[nodiscard]] std::vector<Index> below(Index seed, double level) {
    return fill(seed, level, true);
  }
  /// Those above it, which must share a side: the complement of such a set falls apart in that way.
  [[nodiscard]] std::vector<Index> above(Index seed, double level) {
    return fill(seed, level, false);
  }

 private:
  std::vector<Index> fill(Index seed, double level, bool is_below);

  const Grid& grid_;
  std::vector<std::uint8_t> is_reached_;
};

}  // namespace cofacet::detail
