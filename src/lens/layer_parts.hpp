#pragma once

#include <string_view>

#include <cofacet/core/errors.hpp>
#include <cofacet/lens/layers.hpp>

namespace cofacet::nn::layers::detail {

inline void check_size(std::string_view layer, std::string_view name, Index size) {
  constexpr Index kLargest = Index{1} << 30;  // So that products of two sizes cannot overflow.
  if (size < 1 || size > kLargest) {
    reject(layer, ": ", name, " must be from 1 to 2^30, got ", size, ".");
  }
}

/// x W, with a new W.
[[nodiscard]] Expr times_weight(const Expr& x, Index width, const WeightOptions& options);
/// x + b with a new b, if the options ask for one.
[[nodiscard]] Expr plus_bias(const Expr& x, Index width, const WeightOptions& options);

}  // namespace cofacet::nn::layers::detail
