#pragma once

#include <cofacet/embed/anchors.hpp>

#include "convert.hpp"
#include "space.hpp"

namespace cofacet::bindings {

/// `rows` are points if the anchors are, and otherwise distances to the anchors.
inline AnchorDistances distances_to(const Space* anchors, MatrixView rows) {
  const auto* cloud = anchors != nullptr ? std::get_if<PointCloud>(&anchors->space) : nullptr;
  if (cloud == nullptr) return AnchorDistances(rows);
  return {PointCloud(rows, cloud->metric()), *cloud};
}

/// Neural maps and the autoencoder: the second half of bind_embedding.
void bind_neural_maps(nb::module_& module);

}  // namespace cofacet::bindings
