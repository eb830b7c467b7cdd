#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include <cofacet/core/index.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

struct Bar {
  double birth;
  double death;  ///< Infinite if the class never dies.
  friend bool operator==(const Bar&, const Bar&) = default;
};

/// A sum of k-simplices, or a function on them. Each simplex is oriented by its rising vertices.
struct Chain {
  std::vector<Index> simplices;     ///< Shape (s, k + 1), in lexicographic order.
  std::vector<Index> coefficients;  ///< s values from 1 to field - 1.
  Index width = 0;                  ///< The length of a row if it is not k + 1, as for polygons.
};

/// The bars of one degree k, longest first, then earliest first. None has length zero.
struct Diagram {
  std::vector<Bar> bars;
  std::vector<Index> birth_simplices;  ///< Shape (m, k + 1): the simplex that starts each bar.
  std::vector<Index> death_simplices;  ///< Shape (m, k + 2): the one that ends it, or -1s.
  std::vector<Index> significant;      ///< The bars that stand out from noise, in rising order.
  Index birth_width = 0;               ///< The length of a row if it is not k + 1.
  Index death_width = 0;               ///< The length of a row if it is not k + 2.
};

/// Finds the representatives of one filtration's bars on request. Safe to share between threads.
class Representatives {
 public:
  virtual ~Representatives() = default;
  [[nodiscard]] virtual Chain cycle(int degree, Index bar, Monitor& monitor) const = 0;
  [[nodiscard]] virtual Chain cocycle(int degree, Index bar, Monitor& monitor) const = 0;
};

/// Representatives that call `solve` on the first request, and keep what it returns. With them a
/// result can hold its small input in place of a large working state.
[[nodiscard]] std::shared_ptr<const Representatives> deferred_representatives(
    std::function<std::shared_ptr<const Representatives>(Monitor&)> solve);

/// Persistent homology. All vertices are the caller's row numbers.
/// Methods throw std::out_of_range for a degree or a bar that it does not have.
struct Persistence {
  std::vector<Diagram> diagrams;  ///< By degree, from 0.
  int field = 2;
  double threshold = std::numeric_limits<double>::infinity();
  std::vector<Index> landmarks;  ///< The rows used, if not all.
  double error_bound = 0;        ///< On the bottleneck distance to the diagrams of all rows.
  std::shared_ptr<const Representatives> representatives;

  [[nodiscard]] int max_dim() const { return static_cast<int>(diagrams.size()) - 1; }
  [[nodiscard]] const Diagram& diagram(int degree) const;
  [[nodiscard]] std::span<const Bar> bars(int degree) const { return diagram(degree).bars; }
  [[nodiscard]] std::span<const Index> significant(int degree) const {
    return diagram(degree).significant;
  }

  /// A cycle that appears at the bar's birth and becomes a boundary at its death. It may be several
  /// loops; in degree 1 of `rips` it is made of shortest paths. In degree 0 it is a difference of
  /// two rows, or one row for an infinite bar.
  [[nodiscard]] Chain cycle(int degree, Index bar, const ProgressCallback& progress = {}) const;

  /// A cocycle at every scale below the bar's death, which is no coboundary from its birth on, and
  /// is 1 on `cycle`. In degree 0 it marks the rows of the component that ends.
  [[nodiscard]] Chain cocycle(int degree, Index bar, const ProgressCallback& progress = {}) const;
};

}  // namespace cofacet
