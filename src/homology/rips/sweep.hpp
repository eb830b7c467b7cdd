#pragma once

#include <cstdint>
#include <memory>

#include <cofacet/metric/metric_space.hpp>

#include "homology/rips/reduction.hpp"

namespace cofacet::detail {

/// The ways to find the critical cells. All give the same bars; tests force each.
enum class Route : std::uint8_t { automatic, dense, sparse_bands, patches, hubs };

struct Swept {
  std::unique_ptr<EdgeFiltration> filtration;
  Pairing pairing;
};

/// Builds the filtration in the form that suits its density, and reduces it up to `max_dim` >= 1.
[[nodiscard]] Swept sweep(const MetricSpace& space, double threshold, int max_dim, PrimeField field,
                          Route route, Monitor& monitor);

}  // namespace cofacet::detail
