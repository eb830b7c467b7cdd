#pragma once

#include <bit>
#include <limits>

#include <cofacet/core/sort.hpp>

#include "homology/morse/cells.hpp"
#include "homology/morse/grid.hpp"

namespace cofacet::detail::morse {

/// The cubes of an image, at one byte each. A cube's number is the position of the pixel at whose
/// low corner it lies, followed by a bit for each axis along which it extends. A cube belongs to
/// its first pixel, by value and then position, and is matched only with cubes of that pixel.
class GridCells {
 public:
  /// `grid` must outlive it.
  GridCells(const Grid& grid, Monitor& monitor);

  [[nodiscard]] int top() const { return dim_; }
  [[nodiscard]] bool has_dual_graph() const { return true; }
  [[nodiscard]] Buffer<std::uint64_t> critical_bits(int k, Monitor& monitor) const;

  [[nodiscard]] double value(int /*k*/, Cell cube) const { return owner(cube).value; }

  [[nodiscard]] Role role(int /*k*/, Cell cube) const {
    const std::uint8_t code = state(cube);
    // As arithmetic, since no branch on it could be predicted.
    return static_cast<Role>(Cell{code != kCritical} << (2 * cube >> code / 2 & 1));
  }

  [[nodiscard]] Cell mate(int /*k*/, Cell cube) const {
    const std::uint8_t code = state(cube);
    const int axis = axis_of(code);
    const Cell step = steps_[axis] & -Cell{code % 2U};
    return (cube ^ 1U << axis) + (2 * (cube >> axis & 1) - 1) * step;
  }

  /// A gradient path never leads to a later pixel, whose cubes lie at most `reach` past it.
  template <bool Dual>
  [[nodiscard]] Place place(int /*k*/, Cell cube, bool matched) const {
    const auto [value, pixel] = owner(cube);
    const Cell anchor = matched ? pixel + (Dual ? 0 : reach_) : slot(cube);
    return {value, make_word(2 * anchor + (matched != Dual), cube)};
  }

  template <bool Dual, class Visit>
  void for_each_face(int /*k*/, Cell cube, const Visit& visit) const {
    int sign = 1;
    for (Cell rest = (Dual ? ~cube : cube) & axes_; rest != 0; rest &= rest - 1, sign = -sign) {
      const int axis = std::countr_zero(rest);
      const Cell near = cube ^ 1U << axis;
      if constexpr (Dual) {
        // The sign counts the earlier axes along which the cube extends, and these are the others.
        const int own = axis % 2 == 0 ? sign : -sign;
        if (state(near) != kAbsent) visit(near, -own);
        if (state(near - steps_[axis]) != kAbsent) visit(near - steps_[axis], own);
      } else {
        visit(near, -sign);
        visit(near + steps_[axis], sign);
      }
    }
  }

  template <bool Dual>
  [[nodiscard]] Ends ends(Cell link) const {
    const int axis = std::countr_zero(Dual ? ~link : link);
    const Cell node = link ^ 1U << axis;
    if (!Dual) return {node, node + steps_[axis], false};
    const auto inside = [&](Cell pixel) { return pixel | -Cell{state(pixel) == kAbsent}; };
    return {inside(node), inside(node - steps_[axis]), false};
  }
  [[nodiscard]] Cell slot(Cell cube) const { return cube >> dim_; }
  [[nodiscard]] Index slots(int /*k*/) const { return plane_; }

  [[nodiscard]] Index width(int /*k*/) const { return dim_; }
  [[nodiscard]] Index witness_width(int k) const { return width(k); }
  /// Doubled coordinates.
  void name_in_chain(int /*k*/, Cell cube, Index* row) const {
    write_coordinates(slot(cube), row);
    for (int axis = 0; axis < dim_; ++axis) row[axis] = 2 * row[axis] + (cube >> axis & 1);
  }
  [[nodiscard]] Cell witness(Cell cube) const { return owner(cube).pixel; }
  void name_witness(int /*k*/, Cell pixel, Index* row) const { write_coordinates(pixel, row); }

 private:
  // The state of a matched cube is 2 + 2 axis, plus 1 if the lower of the pair is the far facet.
  static constexpr std::uint8_t kAbsent = 0;
  static constexpr std::uint8_t kCritical = 1;
  [[nodiscard]] static int axis_of(std::uint8_t code) { return code / 2 - 1; }

  struct Owner {
    double value;
    Cell pixel;
  };
  class Matcher;

  [[nodiscard]] std::uint8_t state(Cell cube) const {
    return states_[(cube & axes_) * plane_ + slot(cube)];
  }

  [[nodiscard, gnu::always_inline]] Owner owner(Cell cube) const {
    return floats_ != nullptr ? owner(floats_, cube) : owner(grid_.doubles.data(), cube);
  }

  template <class Real>
  [[nodiscard, gnu::always_inline]] Owner owner(const Real* values, Cell cube) const {
    const Cell flat = ~cube & axes_;
    const Cell last = slot(cube);
    if (flat == 0) return {values[last], last};
    const Cell others = flat & (flat - 1);
    if ((others & (others - 1)) != 0) return owner_among_many(values, cube);
    const Cell* offsets = grid_.offsets.data();
    Real least = std::numeric_limits<Real>::infinity();
    Cell first = 0;
    // The two or four pixels come from the last to the first. NaN changes nothing.
    const auto meet = [&](Cell pixel) {
      const Real value = values[pixel];
      first ^= (first ^ pixel) & -Cell{value <= least};
      least = value < least ? value : least;
    };
    meet(last);
    if (others != 0) meet(last - offsets[others]);
    meet(last - offsets[flat ^ others]);
    if (others != 0) meet(last - offsets[flat]);
    return {least, first};
  }

  template <class Real>
  [[nodiscard]] Owner owner_among_many(const Real* values, Cell cube) const {
    const Cell flat = ~cube & axes_;
    Owner first{std::numeric_limits<double>::infinity(), kNoCell};
    for (Cell set = 0;; set = (set - flat) & flat) {
      const Cell pixel = slot(cube) - grid_.offsets[set];
      const double value = values[pixel];
      if (value < first.value || (value == first.value && pixel < first.pixel))
        first = {value, pixel};
      if (set == flat) return first;
    }
  }

  void write_coordinates(Cell position, Index* row) const {
    position -= reach_;
    for (int axis = 0; axis + 1 < dim_; ++axis) {
      row[axis] = position / grid_.strides[axis];
      position %= grid_.strides[axis];
    }
    row[dim_ - 1] = position;
  }

  const Grid& grid_;
  const float* floats_;  // Null if the pixels are doubles.
  int dim_;
  Cell axes_;
  Cell reach_;
  Index plane_;              // The states of the cubes with one set of axes take this many bytes.
  std::vector<Cell> steps_;  // From a cube's number to the next one's, along each axis.
  Buffer<std::uint8_t> states_;
};

}  // namespace cofacet::detail::morse
