#pragma once

#include <span>
#include <utility>
#include <vector>

#include <cofacet/complex/complex.hpp>

#include "homology/integer/morse_matching.hpp"

namespace cofacet::detail {

/// Integer cocycles that are a basis of rational cohomology in degree k, relative to some k-cells
/// and their faces. They are found exactly, on the critical cells of a Morse matching.
class Cohomology {
 public:
  Cohomology(Complex complex, int k, std::span<const Cell> relative_to, Monitor& monitor);

  [[nodiscard]] Index rank() const { return std::ssize(classes_); }

  /// The first `count` cocycles as columns, each scaled to at most 1 on the critical cells.
  [[nodiscard]] Matrix cocycles(Index count, Monitor& monitor) const;

  using CriticalValues = std::vector<std::pair<Cell, double>>;

 private:
  Complex complex_;
  int k_;
  Buffer<MatchedPair> pairs_;
  std::vector<CriticalValues> classes_;
};

}  // namespace cofacet::detail
