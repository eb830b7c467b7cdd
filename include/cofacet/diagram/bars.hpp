#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include <cofacet/homology/persistence.hpp>

namespace cofacet {

/// The caller's bars of one degree, in any order.
using Bars = std::span<const Bar>;

/// Which way a filtration runs.
enum class Direction : std::uint8_t {
  either,     ///< No bar tells: there are none, or all have length zero.
  sublevel,   ///< Deaths lie above births, and a bar that never ends dies at +inf.
  superlevel  ///< Deaths lie below births, and a bar that never ends dies at -inf.
};

/// Checks a diagram that messages call `name`, and returns its direction. It must agree with
/// `others`, that of the diagrams it is used with, which is returned if no bar tells.
/// @throws std::invalid_argument on NaN, or a bar that runs the other way.
Direction check_bars(Bars bars, std::string_view name, Direction others = Direction::either);

/// The same for a list, whose members messages call `name[i]`.
Direction check_diagrams(std::span<const Bars> diagrams, std::string_view name,
                         Direction others = Direction::either);

/// Whether it never ends, or is there from the start.
[[nodiscard]] inline bool is_infinite(Bar bar) {
  return std::isinf(bar.death) || std::isinf(bar.birth);
}

/// The bar of the negated filtration if `direction` is superlevel, so that death >= birth.
[[nodiscard]] constexpr Bar as_sublevel(Bar bar, Direction direction) {
  return direction == Direction::superlevel ? Bar{-bar.birth, -bar.death} : bar;
}

}  // namespace cofacet
