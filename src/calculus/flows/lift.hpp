#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/homology/rips_representatives.hpp>

namespace cofacet::detail {

/// Turns a cocycle modulo `prime` into one over the integers, where no cell has over `facets`
/// facets. Its coefficients become those of its smallest multiple. Returns false if even they are
/// too large to be sure that each coboundary, a multiple of the prime, is zero.
[[nodiscard]] bool lift(std::span<Index> coefficients, Index prime, Index facets);

/// Whether the class exists at `scale`. The bar may fall, as those of superlevel sets do.
[[nodiscard]] bool is_alive(const Bar& bar, double scale);

/// `asked`, or by default the middle of the bar, or the threshold if the bar never dies.
/// @throws std::invalid_argument if `asked` lies outside the bar; std::out_of_range.
[[nodiscard]] double scale_within(const Persistence& persistence, int degree, Index bar,
                                  std::optional<double> asked);

/// The scale as a bound that keeps out what is infinite, and so never enters.
[[nodiscard]] inline double finite_bound(double scale) {
  return std::min(scale, std::numeric_limits<double>::max());
}

[[noreturn]] void reject_torsion(int degree, Index bar);

/// Finds integer cocycles for the bars of one result, trying further primes as needed.
class Lifter {
 public:
  /// Computes the same filtration modulo another prime, up to `degree` at least.
  using Solve = std::function<Persistence(Index prime)>;
  /// Whether a cell, named as in a chain, is in the complex.
  using Contains = std::function<bool(std::span<const Index>)>;

  Lifter(const Persistence& given, int degree, Solve solve);

  /// The cocycle on the complex at `scale`, with signed coefficients, unless it does not lift.
  [[nodiscard]] std::optional<Chain> cocycle(Index bar, double scale, const Contains& contains,
                                             Index facets, Monitor& monitor);

 private:
  const Persistence& modulo(Index prime);

  const Persistence& given_;
  int degree_;
  Solve solve_;
  std::map<Index, Persistence> others_;
};

/// The same for a result of `rips`, whose cells are named by the caller's rows.
class RipsLifter {
 public:
  /// @throws std::invalid_argument on a result of another method.
  RipsLifter(const Persistence& given, int degree, Monitor& monitor);

  [[nodiscard]] const RipsProblem& problem() const { return problem_; }

  /// Its vertices are rows of `problem().space`, so its simplices need not rise.
  [[nodiscard]] std::optional<Chain> cocycle(Index bar, double scale);

 private:
  const RipsProblem& problem_;
  int degree_;
  Monitor& monitor_;
  std::vector<Index> places_;  // For each of the caller's rows, the one in the problem's space.
  Lifter lifter_;
};

}  // namespace cofacet::detail
