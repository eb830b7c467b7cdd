#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/kernels/stress.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::detail {

using kernels::PairSums;
using kernels::PairTerm;

struct PairOptions {
  std::optional<MatrixView> weights = std::nullopt;  ///< Symmetric, of shape (n, n).
  bool zeros_are_missing = false;
  bool precise = false;  ///< Hold doubles, as a small table does anyway.
};

/// The target distance and the weight of every pair of rows, laid out for vector instructions.
/// Both are scaled: the weights to a mean of 1, and the targets to a weighted mean square of 1.
class PairTable {
 public:
  /// @throws std::invalid_argument on bad weights; OutOfMemory; Cancelled.
  PairTable(const MetricSpace& space, const PairOptions& options, Monitor& monitor);

  [[nodiscard]] Index size() const { return size_; }
  /// The distance that a target of 1 stands for; 0 if all known distances are.
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] double weight_unit() const { return weight_unit_; }
  [[nodiscard]] Index known_pairs() const { return known_; }
  [[nodiscard]] bool is_complete() const { return known_ == size_ * (size_ - 1) / 2; }
  [[nodiscard]] bool is_weighted() const { return weighted_; }
  [[nodiscard]] bool is_precise() const { return numbers_.index() == 1; }

  /// For i < j. The target of a pair that is missing, or has no weight, is negative.
  [[nodiscard]] double target(Index i, Index j) const {
    return std::visit([&](const auto& all) -> double { return all.targets[place(i, j)]; },
                      numbers_);
  }
  [[nodiscard]] double weight(Index i, Index j) const {
    if (!weighted_) return 1;
    return std::visit([&](const auto& all) -> double { return all.weights[place(i, j)]; },
                      numbers_);
  }

  /// The known pairs and their targets.
  /// @throws std::invalid_argument, naming two rows, unless they connect all rows.
  [[nodiscard]] DistanceGraph connected_graph(Monitor& monitor) const;

  /// Sums the term's pulls on each of the `points`, and their weights if `degrees` is not empty.
  /// After a sweep of `absolute`, `laplacian` uses the weights which that one found.
  PairSums sweep(PairTerm term, const Matrix& points, Matrix& pulls, std::span<double> degrees,
                 Monitor& monitor);

 private:
  template <class Real>
  struct Numbers {
    Buffer<Real> targets;
    Buffer<Real> weights;
    Buffer<Real> new_weights;
    Buffer<Real> columns;  // The points of a sweep, a coordinate at a time.
    Buffer<Real> work;     // For each part, the pulls on the later rows, and scratch.
  };

  /// Row i holds the columns from the last multiple of kPairLanes up to i.
  [[nodiscard]] static Index first_column(Index i) { return i - i % kernels::kPairLanes; }
  [[nodiscard]] Index place(Index i, Index j) const { return starts_[i] + j - first_column(i); }

  template <class Real>
  void fill(Numbers<Real>& numbers, const MetricSpace& space, const PairOptions& options,
            Monitor& monitor);
  template <class Real>
  PairSums sweep(Numbers<Real>& numbers, PairTerm term, const Matrix& points, Matrix& pulls,
                 std::span<double> degrees, Monitor& monitor) const;

  Index size_;
  Index padded_;
  bool weighted_;
  Index known_ = 0;
  double unit_ = 0;
  double weight_unit_ = 1;
  std::vector<Index> starts_;
  std::vector<Index> parts_;  // The rows at which the tasks of a sweep begin, and then `size_`.
  std::variant<Numbers<float>, Numbers<double>> numbers_;
};

}  // namespace cofacet::detail
