#pragma once

#include <cstdint>
#include <vector>

#include <cofacet/lens/lens.hpp>
#include <cofacet/lens/ops.hpp>

// The usual layers, each a short composition of primitives. They take the width of their input
// from the data. Bad sizes throw std::invalid_argument, naming the layer.
//
//   const Para net = layers::dense(20) >> layers::activation(Op::tanh) >> layers::dense(3);
namespace cofacet::nn::layers {

struct WeightOptions {
  bool bias = true;
  double decay = -1;  ///< For the layer's parameters; negative for the optimiser's.
  Initializer initializer = Initializer::glorot;
};

/// x W + b, with `width` columns. `x` may be sparse.
[[nodiscard]] Para dense(Index width, const WeightOptions& options = {});
/// a x W, where `a` is a context or a constant: dense, sparse or a map.
[[nodiscard]] Para propagate(const Expr& a, Index width,
                             const WeightOptions& options = {.bias = false});

/// A primitive of one input as a layer, such as activation(Op::leaky_relu, {0.2}).
[[nodiscard]] Lens activation(Op op, const std::vector<double>& attributes = {});
[[nodiscard]] Lens dropout(double rate);
[[nodiscard]] Para batch_norm(double momentum = 0.1, double epsilon = 1e-5);
/// x + f(x).
[[nodiscard]] Para residual(const Para& f);

// ---- Images and sequences, laid out as in ops.hpp. A sequence is an image of height 1.

/// From one row for each example, with the channels of a pixel side by side.
[[nodiscard]] Lens images(Index height, Index width);
/// Back to one row for each example.
[[nodiscard]] Lens flatten();

enum class Padding : std::uint8_t {
  valid,   ///< None.
  same,    ///< On both sides, so that a stride of 1 keeps the size.
  causal,  ///< As much, but only before: no output reads a later column.
};

/// `window` with this padding in place of its own.
[[nodiscard]] SlidingWindow padded(SlidingWindow window, Padding padding);

/// Images of `channels` channels. The kernel is not flipped. The weight has a row for each line,
/// column and input channel of the window, in that order.
[[nodiscard]] Para convolution(Index channels, const SlidingWindow& window,
                               const WeightOptions& options = {});
[[nodiscard]] Lens max_pool(const SlidingWindow& window);
[[nodiscard]] Lens mean_pool(const SlidingWindow& window);

// ---- Recurrence and recursion

struct RecurrentOptions {
  Index steps = 1;         ///< The length of the sequences.
  Index width = 1;         ///< The columns of each state.
  bool all_steps = false;  ///< Give the sequences of states, rather than a row with the last one.
};

/// Unrolls a cell (x, states...) -> (states...), with tied weights, over sequences that have
/// `channels` channels. The states start at zero, and the first of them is the output.
[[nodiscard]] Para recurrent(const Para& cell, Index channels, const RecurrentOptions& options);
/// h = tanh(x U + h V + b).
[[nodiscard]] Para rnn(const RecurrentOptions& options);
/// Gated recurrent units (Cho et al. 2014), with the reset gate applied after the product.
[[nodiscard]] Para gru(const RecurrentOptions& options);
/// Long short-term memory (Hochreiter and Schmidhuber 1997), with a forget gate.
[[nodiscard]] Para lstm(const RecurrentOptions& options);

/// Folds trees, whose nodes are the rows, by a tied cell (x, state of each child...) -> state.
/// `children[i]` holds the row of each node's i-th child, or -1, whose state is zero. The state of
/// a node sums up `depth` levels, its own included. If only the roots' rows are read, the plan
/// computes one level at a time.
[[nodiscard]] Para recursive(const Para& cell, const Exprs& children, Index width, Index depth);

// ---- Graphs

struct AttentionOptions {
  Index heads = 1;
  bool average = false;  ///< Take the mean of the heads, rather than put them side by side.
  double dropout = 0;    ///< Of the coefficients.
  double slope = 0.2;
  WeightOptions weights{};
};

/// Graph attention (Veličković et al. 2018), with `width` columns a head. Row i attends to the
/// stored entries of row i of the sparse `graph`, whatever their values; so store the diagonal.
[[nodiscard]] Para attention(const Expr& graph, Index width, const AttentionOptions& options = {});

}  // namespace cofacet::nn::layers
