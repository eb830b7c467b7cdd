#pragma once

#include <cstdint>
#include <vector>

#include <cofacet/core/index.hpp>

namespace cofacet {

/// A grey picture with findings marked on it. Its size does not follow that of what it shows.
/// Each array has shape (rows, cols), from the top left.
struct Sketch {
  Index rows = 0;
  Index cols = 0;
  std::vector<std::uint8_t> shade = {};  ///< From black, 0, to white.
  std::vector<std::uint8_t> ink = {};    ///< How much a mark covers the shade, from 0 to 255.
  std::vector<std::uint8_t> mark = {};   ///< Which mark does; the sketch's owner says what each is.
};

/// The most features of one kind that the analysis of a complex or an image lists and draws.
inline constexpr Index kMaxSketches = 12;

}  // namespace cofacet
