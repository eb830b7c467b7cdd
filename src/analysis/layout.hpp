#pragma once

#include <optional>

#include <cofacet/analysis/analyze_complex.hpp>
#include <cofacet/core/random.hpp>

namespace cofacet::detail {

/// Where the vertices of a complex are drawn: at their positions, or else where the lengths of
/// shortest paths put them.
class Layout {
 public:
  Layout(const Complex& complex, const Pieces& pieces, Random random, Monitor& monitor);

  /// Shape (n, 3), in a box around the origin whose longest side is 2.
  [[nodiscard]] const Matrix& points() const { return points_; }

  /// The vertices along two directions of `points`, in the units of their positions.
  [[nodiscard]] Picture picture(std::span<const double> right, std::span<const double> up,
                                Monitor& monitor) const;

  /// A layout of the same form that opens up one cycle, whose cells have the `corners`. Empty if
  /// the complex has positions, or is too large to lay out again.
  [[nodiscard]] std::optional<Matrix> around(const CellCycle& cycle, std::span<const Index> corners,
                                             Monitor& monitor) const;

 private:
  void lay_out_pieces(Random random, Monitor& monitor);

  const Complex& complex_;
  const Pieces& pieces_;
  std::vector<MetricSpace>
      graphs_;                  ///< The edges of the largest pieces, if there are no positions.
  std::vector<Vertex> places_;  ///< Of each vertex within its piece.
  Picture unscaled_;            ///< In three columns.
  Matrix points_;
};

}  // namespace cofacet::detail
