#pragma once

// Networks on complexes. A layer is H_i = φ(Σ_j A_ij H_j W_ij), where i and j run over degrees and
// A is an operator of the calculus. A is a context, so trained weights run on any other complex.
// Rows carry their cochain type, and a plan rejects a product or a sum that mixes two.

#include <string>
#include <vector>

#include <cofacet/calculus/geometry.hpp>
#include <cofacet/calculus/operator.hpp>
#include <cofacet/lens/lens.hpp>

namespace cofacet::nn {

/// Such as "1-cochain" or "dual 0-cochain". Stacked types are joined by " and ".
[[nodiscard]] std::string row_type(const CochainTypes& types);

/// Shares the operator's matrix, or its two maps.
[[nodiscard]] Datum datum_of(const Operator& map);

/// A context that takes and gives what `like` does.
[[nodiscard]] Expr operator_context(std::string name, const Operator& like);

struct MessageOptions {
  std::string context = "A";
  /// Under an odd activation and without a bias, a layer of signed operators commutes with
  /// reorienting cells.
  bool bias = false;
};

/// Σ_j A_ij H_j W_ij, with a wire in for each type that `blocks` takes, a wire of `width` channels
/// out for each that it gives, and a weight for each block that is not zero. Only that pattern and
/// the types are kept: feed an operator with `feed_operator`.
/// @throws std::invalid_argument if a whole row of blocks is zero.
[[nodiscard]] Para message_passing(const Operator& blocks, Index width,
                                   const MessageOptions& options = {});

/// Σ_t T_t(A) H W_t + b over the Chebyshev polynomials T_0 to T_order. The recurrence runs on the
/// input or, with `narrowing`, on the output, which is cheaper if that has fewer channels.
[[nodiscard]] Para chebyshev(const Expr& map, Index width, Index order, bool narrowing = false);

// The published networks. Each has a layer for each of `widths`, and no activation after the last
// unless stated. Their contexts are named "K.something": fill them with `feed_complex`.

/// On k-cochains: Chebyshev filters of L_k / λmax, with leaky ReLU (Ebli et al. 2020).
[[nodiscard]] Para snn(int k, const std::vector<Index>& widths, Index order = 4);

/// Three wires in and out, for the degrees 0, 1 and 2, with ReLU (Bunch et al. 2020).
[[nodiscard]] Para scconv(const std::vector<Index>& widths);

/// A wire for each degree below `dim`. Cells hear from those with which they share a cofacet,
/// through one weight for all degrees, with ReLU (Hajij et al. 2020).
[[nodiscard]] Para cxn(int dim, const std::vector<Index>& widths);

/// On flows: the two parts of L_1 and the identity, with tanh after every layer (Roddenberry et al.
/// 2021). With `scores`, it ends in B_1 H w: a number for each vertex.
[[nodiscard]] Para scone(const std::vector<Index>& widths, bool scores = true);

struct HodgeNetOptions {
  Index hidden = 16;
  Index steps = 4;
  double threshold = 0.01;
};

/// From a flow f to another: H = φ(f U + A H V) for some steps, then φ(H w), where A is the down
/// part of L_1 over λmax, and φ a soft threshold (Roddenberry and Segarra 2019).
[[nodiscard]] Para hodgenet(const HodgeNetOptions& options = {});

/// Values for the context `name` of a net, or for the blocks of it that `message_passing` reads.
/// @throws std::invalid_argument if the net has no such context or expects other types, or if
/// `map` has a block for which the net has no weight.
[[nodiscard]] Feed feed_operator(const Net& net, const std::string& name, const Operator& map,
                                 const ProgressCallback& progress = {});

/// Values for the contexts of the published networks in a net; see net_operators.hpp.
[[nodiscard]] Feed feed_complex(const Net& net, const Geometry& geometry,
                                const ProgressCallback& progress = {});

}  // namespace cofacet::nn
