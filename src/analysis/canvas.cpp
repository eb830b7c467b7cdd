#include "canvas.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cofacet::detail {
namespace {

/// A line on a slope must not be hidden by the faces that it lies on.
constexpr float kDepthSlack = 3;
constexpr float kHiddenLine = 0.35F;
constexpr float kTint = 0.4F;
constexpr float kHiddenTint = 0.25F;

/// The pixels of [0, count) whose centres lie in [low, high], as a half-open range.
std::pair<Index, Index> pixels_between(float low, float high, Index count) {
  const auto clamped = [&](float at) {
    return static_cast<Index>(std::clamp(at, 0.0F, static_cast<float>(count)));
  };
  return {clamped(low + 0.499F), clamped(high + 0.501F)};
}

float centre_of(Index pixel) { return static_cast<float>(pixel) + 0.5F; }

}  // namespace

Canvas::Canvas(Index rows, Index cols)
    : sketch_{.rows = rows,
              .cols = cols,
              .shade = std::vector<std::uint8_t>(rows * cols, 255),
              .ink = std::vector<std::uint8_t>(rows * cols),
              .mark = std::vector<std::uint8_t>(rows * cols)},
      depth_(rows * cols, std::numeric_limits<float>::lowest()) {}

/// Calls `paint(pixel, depth)`.
template <class Paint>
void Canvas::over_triangle(Spot a, Spot b, Spot c, const Paint& paint) {
  const auto [left, right] =
      pixels_between(std::min({a.x, b.x, c.x}), std::max({a.x, b.x, c.x}), sketch_.cols);
  const auto [top, bottom] =
      pixels_between(std::min({a.y, b.y, c.y}), std::max({a.y, b.y, c.y}), sketch_.rows);
  const float area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  if (area == 0) return;
  constexpr float kOverlap = -1e-4F;  // So that rounding opens no crack between neighbours.
  for (Index row = top; row < bottom; ++row) {
    for (Index col = left; col < right; ++col) {
      const float x = centre_of(col) - a.x;
      const float y = centre_of(row) - a.y;
      const float of_b = (x * (c.y - a.y) - y * (c.x - a.x)) / area;
      const float of_c = (y * (b.x - a.x) - x * (b.y - a.y)) / area;
      if (!(of_b >= kOverlap && of_c >= kOverlap && 1 - of_b - of_c >= kOverlap)) continue;
      paint(row * sketch_.cols + col,
            a.depth + of_b * (b.depth - a.depth) + of_c * (c.depth - a.depth));
    }
  }
}

/// Calls `paint(pixel, cover, is_seen)`, once a pixel.
template <class Paint>
void Canvas::over_line(Spot from, Spot to, float radius, const Paint& paint) {
  const float reach = radius + 0.5F;
  const float dx = to.x - from.x;
  const float dy = to.y - from.y;
  const float square = dx * dx + dy * dy;
  const auto [top, bottom] =
      pixels_between(std::min(from.y, to.y) - reach, std::max(from.y, to.y) + reach, sketch_.rows);
  for (Index row = top; row < bottom; ++row) {
    const float y = centre_of(row) - from.y;
    // Only the part of the line within reach of this row matters to it.
    const float first = dy == 0 ? 0 : dx * std::clamp((y - reach) / dy, 0.0F, 1.0F);
    const float last = dy == 0 ? dx : dx * std::clamp((y + reach) / dy, 0.0F, 1.0F);
    const auto [left, right] = pixels_between(from.x + std::min(first, last) - reach,
                                              from.x + std::max(first, last) + reach, sketch_.cols);
    for (Index col = left; col < right; ++col) {
      const float x = centre_of(col) - from.x;
      const float along = square > 0 ? std::clamp((x * dx + y * dy) / square, 0.0F, 1.0F) : 0;
      const float off_x = x - along * dx;
      const float off_y = y - along * dy;
      const float cover = std::min(reach - std::sqrt(off_x * off_x + off_y * off_y), 1.0F);
      if (!(cover > 0)) continue;
      const Index pixel = row * sketch_.cols + col;
      const float depth = from.depth + along * (to.depth - from.depth);
      paint(pixel, cover, depth + kDepthSlack * reach >= depth_[pixel]);
    }
  }
}

void Canvas::fill(Spot a, Spot b, Spot c, std::uint8_t shade) {
  over_triangle(a, b, c, [&](Index pixel, float depth) {
    if (depth <= depth_[pixel]) return;
    depth_[pixel] = depth;
    sketch_.shade[pixel] = shade;
  });
}

void Canvas::line(Spot from, Spot to, float radius, float share) {
  over_line(from, to, radius, [&](Index pixel, float cover, bool is_seen) {
    constexpr float kDarkest = 60;
    const auto shade = static_cast<float>(sketch_.shade[pixel]);
    if (!is_seen || shade <= kDarkest) return;
    sketch_.shade[pixel] = static_cast<std::uint8_t>(shade - cover * share * (shade - kDarkest));
  });
}

void Canvas::mark_line(Spot from, Spot to, float radius, Index mark) {
  over_line(from, to, radius, [&](Index pixel, float cover, bool is_seen) {
    put_ink(pixel, is_seen ? cover : cover * kHiddenLine, mark);
  });
}

void Canvas::mark_triangle(Spot a, Spot b, Spot c, Index mark) {
  over_triangle(a, b, c, [&](Index pixel, float depth) {
    put_ink(pixel, depth + 1 >= depth_[pixel] ? kTint : kHiddenTint, mark);
  });
}

void Canvas::put_ink(Index pixel, float ink, Index mark) {
  const auto amount = static_cast<std::uint8_t>(255 * ink);
  if (amount < sketch_.ink[pixel]) return;
  sketch_.ink[pixel] = amount;
  sketch_.mark[pixel] = static_cast<std::uint8_t>(mark);
}

}  // namespace cofacet::detail
