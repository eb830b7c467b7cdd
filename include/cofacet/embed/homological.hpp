#pragma once

// Losses on the Rips persistence of an output. Each birth and each death is the length of one
// critical edge, through which its gradient reaches two rows. The critical edges are found anew for
// every output, so a loss is smooth only piecewise.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <cofacet/embed/structure.hpp>
#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet {

struct LossAndGradient {
  double value = 0;
  Matrix gradient;  ///< By each coordinate of the output.
};

enum class DiagramDistance : std::uint8_t {
  wasserstein,  ///< The square of the distance of order 2 with the Euclidean ground metric.
  sinkhorn      ///< Its smooth stand-in, which takes longer.
};

/// @throws std::invalid_argument, listing the names, if `name` is none of them.
[[nodiscard]] DiagramDistance parse_diagram_distance(std::string_view name);

struct DiagramLossOptions {
  Index degree = 1;
  DiagramDistance distance = DiagramDistance::wasserstein;
};

struct PairingOptions {
  Index max_dim = 0;
  /// First multiply the output by the number that makes the loss least. Short distances in many
  /// dimensions are longer than a plane has room for, and this keeps only their proportions.
  bool free_scale = false;
};

/// The distance from `target` to the Rips diagram of the Euclidean points `output`. Infinite bars
/// are left out. A bar that the output lacks has no edges, and so no gradient.
/// @throws std::invalid_argument on a bad degree, bad bars or points that are not finite.
[[nodiscard]] LossAndGradient diagram_loss(std::span<const Bar> target, MatrixView output,
                                           const DiagramLossOptions& options, Monitor& monitor);

/// The mean squared difference between the lengths in `source` and in `output`, over the critical
/// edges of both, listed together (Moor, Horn, Rieck and Borgwardt 2020). Those of degree 0 are a
/// minimum spanning tree; each bar of a higher degree, up to `max_dim`, adds two. An edge whose
/// length in `source` is not known is left out.
/// @throws std::invalid_argument if the rows differ in number, or as `diagram_loss`.
[[nodiscard]] LossAndGradient pairing_loss(const MetricSpace& source, MatrixView output,
                                           const PairingOptions& options, Monitor& monitor);

/// `diagram_loss` against the diagram of `source`, which it computes once.
[[nodiscard]] std::unique_ptr<Structure> diagram_structure(const MetricSpace& source,
                                                           const DiagramLossOptions& options,
                                                           Monitor& monitor);

/// `pairing_loss`, with the critical edges of `source` computed once.
[[nodiscard]] std::unique_ptr<Structure> pairing_structure(const MetricSpace& source,
                                                           const PairingOptions& options,
                                                           Monitor& monitor);

}  // namespace cofacet
