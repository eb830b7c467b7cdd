#pragma once

#include <cofacet/lens/net.hpp>

// What is known of each primitive, apart from how to compute it.
namespace cofacet::nn::detail {

[[nodiscard]] constexpr bool is_leaf(Op op) { return op <= Op::constant; }
[[nodiscard]] constexpr bool is_fed(Op op) { return op == Op::input || op == Op::context; }
[[nodiscard]] constexpr bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::divide; }
[[nodiscard]] constexpr bool is_activation(Op op) {
  return op >= Op::affine && op <= Op::soft_threshold;
}
[[nodiscard]] constexpr bool is_entrywise(Op op) { return op >= Op::add && op <= Op::typed; }
[[nodiscard]] constexpr bool is_loss(Op op) {
  return op >= Op::mse && op <= Op::binary_cross_entropy;
}
/// Row i of the result depends on row i of each input alone.
[[nodiscard]] constexpr bool is_rowwise(Op op) {
  return is_entrywise(op) || op == Op::sum_columns || op == Op::softmax || op == Op::log_softmax ||
         op == Op::join_columns || op == Op::slice_columns || op == Op::to_dense;
}

/// The kind of value that input `place` must be. Where that is `dense`, a sparse one is converted.
[[nodiscard]] ValueKind expected_kind(Op op, Index place, ValueKind given);

/// Whether gradients flow back into input `place`.
[[nodiscard]] bool passes_gradient(Op op, Index place);

/// @throws std::invalid_argument unless the node suits its primitive with this many inputs.
void check_node(const NetNode& node, Index inputs);

}  // namespace cofacet::nn::detail
