#pragma once

#include <span>
#include <string>
#include <vector>

#include <cofacet/lens/net.hpp>

namespace cofacet::nn::detail {

[[nodiscard]] inline Index value_count(const ValueShape& shape) {
  if (shape.kind == ValueKind::sparse) return shape.entries;
  return shape.kind == ValueKind::dense ? shape.rows * shape.cols : 0;
}

/// The shape of a primitive's result. A sparse input counts as dense where it has to be.
/// @throws std::invalid_argument, without saying where, if the inputs do not fit.
[[nodiscard]] ValueShape result_shape(Op op, std::span<const double> attributes,
                                      const Primitive* primitive, std::span<const ValueShape> in);

/// Such as "Layer 'dense' (matmul)", to begin an error message.
[[nodiscard]] std::string label_of(const Net& net, Index node);

/// Checks shapes and types, and infers the sizes of parameters, for the nodes that are `needed`.
[[nodiscard]] std::vector<ValueShape> check_net(const Net& net, const std::vector<bool>& needed,
                                                const Feed& feed, const Weights& weights);

/// Checks the structure of a datum: of the listed `rows`, or of all if that is null.
void check_datum(const Datum& datum, std::string_view name,
                 const std::span<const Index>* rows = nullptr);

}  // namespace cofacet::nn::detail
