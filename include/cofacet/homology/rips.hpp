#pragma once

#include <limits>
#include <optional>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

struct RipsOptions {
  Index max_dim = 1;  ///< The highest degree, at most 1000.
  /// Edges up to this length, inclusive, enter.
  double threshold = std::numeric_limits<double>::infinity();
  Index field = 2;  ///< Coefficients are the integers modulo this prime, below 65,536.
  /// Use only this many rows, chosen by farthest-point sampling; see `Persistence::error_bound`.
  std::optional<Index> landmarks = std::nullopt;
  /// Keep the working state for representatives. Otherwise it is freed, and the first request for
  /// one repeats the computation and keeps it from then on.
  bool keep_state = false;
  ProgressCallback progress = {};
};

/// Exact Vietoris-Rips persistent homology. An edge enters at its length, and every value in the
/// result is one of the distances. Memory is about 5 n^2 bytes, or follows the number of edges with
/// a threshold or sparse distances; degree 0 of points needs linear memory.
/// @throws std::invalid_argument on a bad option; OutOfMemory; Cancelled.
[[nodiscard]] Persistence rips(const MetricSpace& space, const RipsOptions& options = {});

/// The same for Euclidean points of shape (n, d).
[[nodiscard]] Persistence rips(MatrixView points, const RipsOptions& options = {});

/// The same as a step of longer work, which reports to `monitor` and not to `options.progress`.
[[nodiscard]] Persistence rips(const MetricSpace& space, const RipsOptions& options,
                               Monitor& monitor);

}  // namespace cofacet
