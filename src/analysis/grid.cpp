#include "grid.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/quantile.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet::detail {

Grid binned(MatrixView values, Triple shape, Triple bins, Monitor& monitor) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) grid.shape[axis] = shape[axis] / bins[axis];
  grid.values.resize(grid.size());
  const Index grain = ceil_div(1 << 16, bins[0] * bins[1] * bins[2]);
  values.visit([&](const auto* data) {
    const auto* end = data + values.rows() * values.cols();
    if (const auto* bad = std::find_if(data, end, [](double x) { return !std::isfinite(x); });
        bad != end) {
      reject("analyze: every pixel must be finite, got ", *bad, " at flat position ", bad - data,
             ". Replace it, for example by the median.");
    }
    parallel_ranges(grid.size(), grain, monitor, [&](Index begin, Index stop) {
      for (Index pixel = begin; pixel < stop; ++pixel) {
        Triple low = grid.place(pixel);
        Triple high;
        double count = 1;
        for (int axis = 0; axis < 3; ++axis) {
          high[axis] =
              low[axis] + 1 == grid.shape[axis] ? shape[axis] : (low[axis] + 1) * bins[axis];
          low[axis] *= bins[axis];
          count *= static_cast<double>(high[axis] - low[axis]);
        }
        // Summed as differences, so that a constant block has exactly its value.
        const double first = data[(low[0] * shape[1] + low[1]) * shape[2] + low[2]];
        double sum = 0;
        for (Index z = low[0]; z < high[0]; ++z) {
          for (Index y = low[1]; y < high[1]; ++y) {
            const auto* line = data + (z * shape[1] + y) * shape[2];
            for (Index x = low[2]; x < high[2]; ++x) sum += line[x] - first;
          }
        }
        grid.values[pixel] = first + sum / count;
      }
    });
  });
  return grid;
}

double roughness(const Grid& grid) {
  constexpr Index kSamples = 20'000;
  std::optional<double> least;
  Random random(0);
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.shape[axis] < 3) continue;
    Triple step = {};
    step[axis] = 1;
    const Index stride = grid.flat(step);
    std::vector<double> sizes;
    for (Index i = 0; i < std::min(kSamples, grid.size()); ++i) {
      const Index pixel = grid.size() <= kSamples ? i : random.below(grid.size());
      if (grid.place(pixel)[axis] + 2 >= grid.shape[axis]) continue;
      const double* line = &grid.values[pixel];
      sizes.push_back(std::abs(line[0] - 2 * line[stride] + line[2 * stride]));
    }
    least = std::min(least.value_or(HUGE_VAL), quantile(std::move(sizes), 0.8));
  }
  return least.value_or(0);
}

std::vector<Index> Flood::fill(Index seed, double level, bool is_below) {
  std::vector<Index> pixels = {seed};
  is_reached_[seed] = 1;
  for (std::size_t head = 0; head < pixels.size(); ++head) {
    const Triple at = grid_.place(pixels[head]);
    Triple low;
    Triple high;
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::max<Index>(at[axis] - 1, 0);
      high[axis] = std::min(at[axis] + 1, grid_.shape[axis] - 1);
    }
    for (Index z = low[0]; z <= high[0]; ++z) {
      for (Index y = low[1]; y <= high[1]; ++y) {
        for (Index x = low[2]; x <= high[2]; ++x) {
          const Index pixel = grid_.flat({z, y, x});
          const Index steps = std::abs(z - at[0]) + std::abs(y - at[1]) + std::abs(x - at[2]);
          if (is_reached_[pixel] != 0 || (grid_.values[pixel] <= level) != is_below) continue;
          if (!is_below && steps > 1) continue;
          is_reached_[pixel] = 1;
          pixels.push_back(pixel);
        }
      }
    }
  }
  for (const Index pixel : pixels) is_reached_[pixel] = 0;
  return pixels;
}

}  // namespace cofacet::detail
