#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <cofacet/complex/complex.hpp>
#include <cofacet/homology/homology.hpp>

namespace cofacet {

struct StratifyOptions {
  /// Split further, so that a stratum that meets the closure of another lies wholly in it.
  bool strict = false;
  ProgressCallback progress = {};
};

/// Two strata, of which the first has a cell in the closure of the second.
using StratumPair = std::pair<Cell, Cell>;

/// The open cells of a complex, split into connected homology manifolds. The strata are numbered by
/// falling dimension, and then by the lexicographically least list of vertices that each has.
struct Stratification {
  Complex complex;
  bool strict = false;
  std::vector<int> dims;                       ///< Of each stratum.
  std::vector<Buffer<Cell>> labels;            ///< By degree, the stratum of each cell.
  std::vector<Buffer<std::int8_t>> cell_dims;  ///< By degree, the dimension of that stratum.
  std::vector<CellLists> members;              ///< By degree, the rising cells of each stratum.
  std::vector<StratumPair> incidence;          ///< Sorted.

  [[nodiscard]] Index size() const { return std::ssize(dims); }
};

/// The canonical stratification (Asai and Shah 2018) of any complex, from local homology over the
/// integers. Time is linear up to dimension 3; above that, add the homology of each link.
/// @throws std::invalid_argument on a dimension above 127.
[[nodiscard]] Stratification stratify(const Complex& complex, const StratifyOptions& options = {});

/// The same as a step of longer work, which reports to `monitor` and not to `options.progress`.
[[nodiscard]] Stratification stratify(const Complex& complex, const StratifyOptions& options,
                                      Monitor& monitor);

/// The poset of the strata: the transitive closure of `incidence`, sorted.
[[nodiscard]] std::vector<StratumPair> order(const Stratification& strata);

/// The integer homology of the complex relative to all but a point inside a k-cell, in degrees 0 to
/// `complex.dim()`. Degree j is the reduced homology of the link in degree j - k - 1.
/// @throws std::invalid_argument if there is no such cell.
[[nodiscard]] std::vector<HomologyGroup> local_homology(const Complex& complex, int k, Cell cell,
                                                        const ProgressCallback& progress = {});

}  // namespace cofacet
