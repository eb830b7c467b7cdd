#pragma once

#include <cstdint>
#include <vector>

#include <cofacet/analysis/sketch.hpp>

namespace cofacet::detail {

/// The longer side of a sketch, in pixels.
inline constexpr Index kSketchSide = 720;

/// A place on a canvas, in pixels from its top left. A larger depth is nearer the viewer.
struct Spot {
  float x = 0;
  float y = 0;
  float depth = 0;
};

/// Draws a sketch with a depth buffer. What lies outside the canvas is clipped.
class Canvas {
 public:
  /// All white.
  Canvas(Index rows, Index cols);

  void set_shade(Index row, Index col, std::uint8_t shade) {
    sketch_.shade[row * sketch_.cols + col] = shade;
  }
  /// Hides what lies behind it.
  void fill(Spot a, Spot b, Spot c, std::uint8_t shade);
  /// Darkens the shade by `share`, along the part of the line that no triangle hides.
  void line(Spot from, Spot to, float radius, float share);

  /// Marks are faint where a triangle hides them, so they come after all `fill`.
  void mark_line(Spot from, Spot to, float radius, Index mark);
  void mark_triangle(Spot a, Spot b, Spot c, Index mark);

  [[nodiscard]] Sketch release() && { return std::move(sketch_); }

 private:
  template <class Paint>
  void over_triangle(Spot a, Spot b, Spot c, const Paint& paint);
  template <class Paint>
  void over_line(Spot from, Spot to, float radius, const Paint& paint);
  void put_ink(Index pixel, float ink, Index mark);

  Sketch sketch_;
  std::vector<float> depth_;
};

}  // namespace cofacet::detail
