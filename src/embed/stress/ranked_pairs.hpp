#pragma once

#include <cstdint>
#include <vector>

#include "pair_table.hpp"

namespace cofacet::detail {

/// The known pairs of a table in the order of their targets, for non-metric scaling.
class RankedPairs {
 public:
  /// The table must be precise, and outlive this.
  RankedPairs(const PairTable& table, Monitor& monitor);

  /// As a sweep of `PairTerm::squared`, against the isotonic regression of the distances between
  /// `points`, scaled to a weighted mean square of 1.
  PairSums sweep(const Matrix& points, Matrix& pulls, Monitor& monitor);

  /// Rows of a distance and its target in the last sweep, at evenly spread ranks.
  [[nodiscard]] Matrix curve() const;

 private:
  /// Consecutive pairs that share one fitted value, `sum / weight`.
  struct Pool {
    double sum;
    double weight;
    Index end;
  };
  struct Tie {
    Index begin;
    Index end;
  };

  void order_close_targets(Index begin, Index end);
  void measure(const Matrix& points, Monitor& monitor);
  void regress(Monitor& monitor);
  [[nodiscard]] double target(std::uint64_t pair) const;
  [[nodiscard]] double weight(std::uint64_t pair) const;

  const PairTable& table_;
  Buffer<std::uint64_t> pairs_;  // A length, as a float, above the two rows.
  std::vector<Tie> ties_;
  std::vector<Pool> pools_;
  double stretch_ = 1;
};

}  // namespace cofacet::detail
