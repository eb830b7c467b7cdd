#pragma once

#include <limits>
#include <span>
#include <vector>

#include <cofacet/homology/critical_edges.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

/// The bars of each degree from 0, longest first.
using Barcode = std::vector<std::vector<Bar>>;

struct RipsBatchOptions {
  Index max_dim = 1;  ///< This and the next two are as in `RipsOptions`.
  double threshold = std::numeric_limits<double>::infinity();
  Index field = 2;
  Metric metric = Metric::euclidean;  ///< Between the rows of views,
  bool precomputed = false;           ///< unless those are square matrices of distances.
  ProgressCallback progress = {};
};

/// The bars that `rips` finds for each of many clouds, of any sizes. Small clouds run side by side,
/// a thread to each; large ones run in turn, on all threads.
/// @throws std::invalid_argument on a bad option, or naming the first bad cloud; OutOfMemory,
/// naming the cloud; Cancelled.
[[nodiscard]] std::vector<Barcode> rips_batch(std::span<const MatrixView> clouds,
                                              const RipsBatchOptions& options = {});

/// The same for spaces, which bring their own distances.
[[nodiscard]] std::vector<Barcode> rips_batch(std::span<const MetricSpace> spaces,
                                              const RipsBatchOptions& options = {});

/// For each cloud and each degree, the same bars with the edges that carry their gradients.
[[nodiscard]] std::vector<std::vector<CriticalBars>> critical_bars_batch(
    std::span<const MatrixView> clouds, const RipsBatchOptions& options = {});

}  // namespace cofacet
