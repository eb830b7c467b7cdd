#include "image_sketch.hpp"

#include <algorithm>
#include <cmath>

#include <cofacet/core/threads.hpp>

#include "canvas.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kCloseUpSide = 480;
constexpr Index kLeastCloseUpPixels = 32;
constexpr Index kShortestSide = 60;
constexpr Index kSeriesRows = 360;
constexpr float kOutlineRadius = 1.3F;

/// The pixels from `low` up to, but without, `high`.
struct Window {
  Triple low = {};
  Triple high = {};

  [[nodiscard]] Index size(int axis) const { return high[axis] - low[axis]; }
};

Window box_of(const Grid& grid, std::span<const Index> pixels) {
  Window box{.low = grid.shape};
  for (const Index pixel : pixels) {
    const Triple at = grid.place(pixel);
    for (int axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], at[axis]);
      box.high[axis] = std::max(box.high[axis], at[axis] + 1);
    }
  }
  return box;
}

/// A cube around the box with room on all sides, moved and cut to lie in the grid.
Window close_up(const Grid& grid, Window box) {
  const Index side =
      std::max(2 * std::max({box.size(0), box.size(1), box.size(2)}), kLeastCloseUpPixels);
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = std::min(side, grid.shape[axis]);
    box.low[axis] =
        std::clamp<Index>((box.low[axis] + box.high[axis] - size) / 2, 0, grid.shape[axis] - size);
    box.high[axis] = box.low[axis] + size;
  }
  return box;
}

/// A window seen along one axis. Each line of sight shows its value farthest from the background.
class Projection {
 public:
  Projection(const Grid& grid, double background, const Window& window, int along, Index side)
      : grid_(grid),
        window_(window),
        along_(along),
        down_(along == 0 ? 1 : 0),
        across_(along == 2 ? 1 : 2),
        height_(window.size(down_)),
        width_(window.size(across_)),
        rows_(std::max(side * height_ / std::max(height_, width_), kShortestSide)),
        cols_(std::max(side * width_ / std::max(height_, width_), kShortestSide)),
        canvas_(rows_, cols_) {
    std::vector<double> seen(height_ * width_, background);
    Triple at;
    for (at[0] = window.low[0]; at[0] < window.high[0]; ++at[0]) {
      for (at[1] = window.low[1]; at[1] < window.high[1]; ++at[1]) {
        for (at[2] = window.low[2]; at[2] < window.high[2]; ++at[2]) {
          const double value = grid.values[grid.flat(at)];
          double& shown = seen[cell_of(at)];
          if (std::abs(value - background) > std::abs(shown - background)) shown = value;
        }
      }
    }
    const auto [darkest, brightest] = std::ranges::minmax(seen);
    for (Index row = 0; row < rows_; ++row) {
      for (Index col = 0; col < cols_; ++col) {
        const double value = seen[(2 * row + 1) * height_ / (2 * rows_) * width_ +
                                  (2 * col + 1) * width_ / (2 * cols_)];
        const double share = (value - darkest) / (brightest - darkest);
        canvas_.set_shade(row, col, share >= 0 ? static_cast<std::uint8_t>(255 * share) : 128);
      }
    }
  }

  /// Outlines those of the pixels that lie in the window.
  void outline(std::span<const Index> pixels, Index mark) {
    std::vector<bool> is_inside(height_ * width_);
    std::vector<Index> cells;
    for (const Index pixel : pixels) {
      const Triple at = grid_.place(pixel);
      if (at[along_] < window_.low[along_] || at[along_] >= window_.high[along_]) continue;
      if (!is_inside[cell_of(at)]) cells.push_back(cell_of(at));
      is_inside[cell_of(at)] = true;
    }
    const auto corner = [&](Index y, Index x) {
      return Spot{static_cast<float>(x * cols_) / static_cast<float>(width_),
                  static_cast<float>(y * rows_) / static_cast<float>(height_)};
    };
    const auto side = [&](Spot from, Spot to) {
      canvas_.mark_line(from, to, kOutlineRadius, mark);
    };
    for (const Index cell : cells) {
      const Index y = cell / width_;
      const Index x = cell % width_;
      if (y == 0 || !is_inside[cell - width_]) side(corner(y, x), corner(y, x + 1));
      if (x == 0 || !is_inside[cell - 1]) side(corner(y, x), corner(y + 1, x));
      if (y + 1 == height_ || !is_inside[cell + width_])
        side(corner(y + 1, x), corner(y + 1, x + 1));
      if (x + 1 == width_ || !is_inside[cell + 1]) side(corner(y, x + 1), corner(y + 1, x + 1));
    }
  }

  [[nodiscard]] Sketch release() && { return std::move(canvas_).release(); }

 private:
  [[nodiscard]] Index cell_of(Triple at) const {
    return (at[down_] - window_.low[down_]) * width_ + at[across_] - window_.low[across_];
  }

  const Grid& grid_;
  Window window_;
  int along_;
  int down_;
  int across_;
  Index height_;
  Index width_;
  Index rows_;
  Index cols_;
  Canvas canvas_;
};

/// A part of a series as a curve, on which the features from `marked` are marks 0, 1 and so on.
Sketch sketch_series(const Grid& grid, const Window& window, std::span<const ImageFeature> marked) {
  const Index first = window.low[2];
  const std::span<const double> values = std::span(grid.values).subspan(first, window.size(2));
  const auto range = std::ranges::minmax(values);
  const auto spot_of = [&](Index i, double value) {
    const double share = (value - range.min) / (range.max - range.min);
    const double x = (static_cast<double>(i) + 0.5) / static_cast<double>(values.size());
    return Spot{static_cast<float>(kSketchSide * x),
                static_cast<float>(kSeriesRows * (0.95 - 0.9 * (share >= 0 ? share : 0.5)))};
  };
  // Samples that share a column of the canvas are one stroke, from their least to their greatest.
  const Index stride = std::max<Index>(std::ssize(values) / kSketchSide, 1);
  const auto trace = [&](Index begin, Index end, const auto& stroke) {
    for (Index i = begin; i < end; i += stride) {
      const auto [low, high] = std::ranges::minmax(values.subspan(i, std::min(stride, end - i)));
      const Index before = std::max(i - 1, begin);
      stroke(spot_of(before, values[before]), spot_of(i, values[i]));
      if (low < high) stroke(spot_of(i, low), spot_of(i, high));
    }
  };
  Canvas canvas(kSeriesRows, kSketchSide);
  trace(0, std::ssize(values), [&](Spot from, Spot to) { canvas.line(from, to, 0.7F, 0.6F); });
  for (Index mark = 0; mark < std::ssize(marked); ++mark) {
    trace(marked[mark].pixels.front() - first, marked[mark].pixels.back() + 1 - first,
          [&](Spot from, Spot to) { canvas.mark_line(from, to, 2.2F, mark); });
  }
  return std::move(canvas).release();
}

/// In a volume, a ring is seen through the slab in which it is thinnest, and others in one slice.
Sketch sketch_feature(const Grid& grid, const ImageAnalysis& analysis,
                      const ImageFeature& feature) {
  const Window box = box_of(grid, feature.pixels);
  Window window = close_up(grid, box);
  if (analysis.shape.size() == 1) return sketch_series(grid, window, {&feature, 1});
  int along = 0;
  if (analysis.shape.size() == 3 && feature.degree == 1) {
    for (const int axis : {1, 2}) along = box.size(axis) < box.size(along) ? axis : along;
    window.low[along] = box.low[along];
    window.high[along] = box.high[along];
  } else {
    window.low[0] = grid.place(feature.pixels[feature.pixels.size() / 2])[0];
    window.high[0] = window.low[0] + 1;
  }
  Projection view(grid, analysis.background, window, along, kCloseUpSide);
  view.outline(feature.pixels, 0);
  return std::move(view).release();
}

Sketch sketch_whole(const Grid& grid, const ImageAnalysis& analysis) {
  const Window all{.high = grid.shape};
  if (analysis.shape.size() == 1) return sketch_series(grid, all, analysis.features);
  Projection view(grid, analysis.background, all, 0, kSketchSide);
  for (Index i = 0; i < std::ssize(analysis.features); ++i) {
    view.outline(analysis.features[i].pixels, i);
  }
  return std::move(view).release();
}

}  // namespace

void sketch_image(const Grid& grid, ImageAnalysis& analysis, Monitor& monitor) {
  parallel_ranges(std::ssize(analysis.features) + 1, 1, monitor, [&](Index i, Index /*end*/) {
    if (i == 0) {
      analysis.sketch = sketch_whole(grid, analysis);
    } else {
      analysis.features[i - 1].sketch = sketch_feature(grid, analysis, analysis.features[i - 1]);
    }
  });
}

}  // namespace cofacet::detail
