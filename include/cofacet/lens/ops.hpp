#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <cofacet/lens/net.hpp>

// The primitives. They only build expressions: shapes are checked when a Plan is made.
// Values are dense unless stated, and ' transposes.
namespace cofacet::nn {

// ---- Leaves

/// Any kind of Datum, fed by name.
[[nodiscard]] Expr input(std::string name, std::string row_type = {});
/// An input that all layers share, such as an adjacency matrix or the segments of a batch.
[[nodiscard]] Expr context(std::string name, std::string row_type = {},
                           std::string column_type = {});
/// Keeps a copy of the datum, unless that has an owner.
[[nodiscard]] Expr constant(const Datum& datum, std::string row_type = {},
                            std::string column_type = {});
[[nodiscard]] Expr scalar(double value);

/// A size that a parameter takes from its first use. In matmul(x, w), w has a row for each column
/// of x, and is square if both sizes are open. Entry by entry, it takes the other operand's size.
inline constexpr Index kInferred = -1;

enum class Initializer : std::uint8_t {
  glorot,    ///< Uniform in +-scale * sqrt(6 / (rows + cols)).
  he,        ///< Uniform in +-scale * sqrt(6 / rows).
  uniform,   ///< Uniform in +-scale.
  normal,    ///< With standard deviation `scale`.
  constant,  ///< Equal to `scale`.
  zeros,
};

/// The attributes of a parameter's node are the numbers here, in order.
struct ParameterOptions {
  Index rows = kInferred;
  Index cols = kInferred;
  Initializer initializer = Initializer::glorot;
  double scale = 1;
  double decay = -1;  ///< Its own weight decay; negative for the optimiser's.
  bool trainable = true;
  std::string row_type{};
};

/// A new parameter at each call.
[[nodiscard]] Expr parameter(std::string name, const ParameterOptions& options = {});
/// One row of zeros, as wide as what it is added to.
[[nodiscard]] Expr bias(std::string name = "bias");

// ---- Products

/// a b, where `a` is dense, sparse or a map. The plan picks the order of A X W.
[[nodiscard]] Expr matmul(const Expr& a, const Expr& b);
/// a b'.
[[nodiscard]] Expr matmul_transposed(const Expr& a, const Expr& b);
/// a' b, where `a` is dense, sparse or a map.
[[nodiscard]] Expr transposed_matmul(const Expr& a, const Expr& b);
/// s^-1 x, for a sparse, symmetric, positive definite `s`, which gets no gradient.
[[nodiscard]] Expr solve(const Expr& s, const Expr& x);
[[nodiscard]] Expr transpose(const Expr& x);

// Below, a_g is segment g of the rows of `a`, and B_g is the g-th of equally tall blocks of `b`.
/// The rows a_g B_g.
[[nodiscard]] Expr segment_matmul(const Expr& a, const Expr& b, const Expr& segments);
/// The rows a_g B_g'.
[[nodiscard]] Expr segment_matmul_transposed(const Expr& a, const Expr& b, const Expr& segments);
/// The blocks a_g' b_g, one below the other.
[[nodiscard]] Expr segment_transposed_matmul(const Expr& a, const Expr& b, const Expr& segments);

// ---- Entry by entry. An operand with one row or one column is repeated to fit the other.

[[nodiscard]] Expr add(const Expr& a, const Expr& b);
[[nodiscard]] Expr subtract(const Expr& a, const Expr& b);
[[nodiscard]] Expr multiply(const Expr& a, const Expr& b);
[[nodiscard]] Expr divide(const Expr& a, const Expr& b);
/// factor * x + shift.
[[nodiscard]] Expr affine(const Expr& x, double factor, double shift = 0);

inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return subtract(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return multiply(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return divide(a, b); }
inline Expr operator*(double factor, const Expr& x) { return affine(x, factor); }
inline Expr operator+(const Expr& x, double shift) { return affine(x, 1, shift); }
inline Expr operator-(const Expr& x) { return affine(x, -1); }

/// The derivatives of relu and abs at 0 are 0.
[[nodiscard]] Expr relu(const Expr& x);
[[nodiscard]] Expr leaky_relu(const Expr& x, double slope = 0.01);
[[nodiscard]] Expr elu(const Expr& x);
[[nodiscard]] Expr tanh(const Expr& x);
[[nodiscard]] Expr sigmoid(const Expr& x);
[[nodiscard]] Expr softplus(const Expr& x);
[[nodiscard]] Expr exp(const Expr& x);
[[nodiscard]] Expr log(const Expr& x);
[[nodiscard]] Expr abs(const Expr& x);
/// An infinite derivative at 0, such as a square root's, counts as 0.
[[nodiscard]] Expr power(const Expr& x, double exponent);
/// sign(x) max(|x| - threshold, 0).
[[nodiscard]] Expr soft_threshold(const Expr& x, double threshold);

/// In training, zeroes each entry of a dense or sparse `x` with probability `rate`, and divides the
/// others by 1 - rate. The choice is a hash of the seed, the step, the node and the entry's place.
[[nodiscard]] Expr dropout(const Expr& x, double rate);
[[nodiscard]] Expr stop_gradient(const Expr& x);
/// `x`, with this type of rows. A plan rejects it if it has another, unless `row_type` is empty,
/// which forgets the type.
[[nodiscard]] Expr typed(const Expr& x, std::string row_type);

// ---- Reductions. Over nothing, each gives 0.

/// Of all entries: 1 x 1.
[[nodiscard]] Expr sum(const Expr& x);
[[nodiscard]] Expr mean(const Expr& x);
/// One row.
[[nodiscard]] Expr sum_rows(const Expr& x);
[[nodiscard]] Expr mean_rows(const Expr& x);
/// One column.
[[nodiscard]] Expr sum_columns(const Expr& x);
/// Of each row.
[[nodiscard]] Expr softmax(const Expr& x);
[[nodiscard]] Expr log_softmax(const Expr& x);

/// Gives each column mean 0 and variance 1. In training it takes them from the batch, and moves
/// `mean` and `variance` towards them by `momentum`; otherwise it takes them from those two, which
/// are parameters of one row that are not trainable.
[[nodiscard]] Expr standardize(const Expr& x, const Expr& mean, const Expr& variance,
                               double momentum = 0.1, double epsilon = 1e-5);
/// `standardize`, then a scale and a shift, all with new parameters (Ioffe and Szegedy 2015).
[[nodiscard]] Expr batch_norm(const Expr& x, double momentum = 0.1, double epsilon = 1e-5);

/// One row for each segment.
[[nodiscard]] Expr segment_sum(const Expr& x, const Expr& segments);
[[nodiscard]] Expr segment_mean(const Expr& x, const Expr& segments);
/// The gradient goes to the first maximum.
[[nodiscard]] Expr segment_max(const Expr& x, const Expr& segments);
/// Down each column of each segment.
[[nodiscard]] Expr segment_softmax(const Expr& x, const Expr& segments);

// ---- Rearrangements

/// The listed rows. Index -1 gives zeros.
[[nodiscard]] Expr gather(const Expr& x, const Expr& indices);
[[nodiscard]] Expr join_columns(const Exprs& parts);
[[nodiscard]] Expr join_rows(const Exprs& parts);
/// Of [begin, end).
[[nodiscard]] Expr slice_columns(const Expr& x, Index begin, Index end);
[[nodiscard]] Expr slice_rows(const Expr& x, Index begin, Index end);
/// The same numbers in the same order. One size may be kInferred.
[[nodiscard]] Expr reshape(const Expr& x, Index rows, Index cols);

/// The indices of the k rows of each segment that are largest in the last column, largest first.
/// Ties go by earlier and earlier columns, then to the first row. Short segments end in -1s.
[[nodiscard]] Expr top_k(const Expr& x, const Expr& segments, Index k);
/// The same where row i stands for `counts[i]` equal rows, and so is listed up to so many times.
[[nodiscard]] Expr top_k(const Expr& x, const Expr& segments, const Expr& counts, Index k);
/// Segments of `size` rows each that cover `x`.
[[nodiscard]] Expr even_segments(const Expr& x, Index size);
/// The segment of each row, as indices. Gathering by them repeats a row over its segment.
[[nodiscard]] Expr segment_ids(const Expr& segments);

/// A plan adds this wherever a sparse value meets a primitive that needs a dense one.
[[nodiscard]] Expr to_dense(const Expr& sparse);
/// The stored entries of a sparse matrix, as one column.
[[nodiscard]] Expr entries(const Expr& sparse);
/// The same pattern with other entries.
[[nodiscard]] Expr with_entries(const Expr& sparse, const Expr& column);
/// The row, or the column, of each entry, as indices.
[[nodiscard]] Expr entry_rows(const Expr& sparse);
[[nodiscard]] Expr entry_columns(const Expr& sparse);
/// The entries of each row, as segments.
[[nodiscard]] Expr row_segments(const Expr& sparse);

// ---- Images: a row for each pixel, image by image and line by line, and a column for each
// channel. What works row by row, such as matmul(x, w), keeps them images. A sequence has height 1.

/// From one row for each image, with the channels of a pixel side by side.
[[nodiscard]] Expr as_images(const Expr& x, Index height, Index width);
/// Back to one row for each image.
[[nodiscard]] Expr flatten(const Expr& images);

/// The attributes of a node that slides a window are the numbers here, in order.
struct SlidingWindow {
  Index height = 1;
  Index width = 1;
  Index stride_down = 1;
  Index stride_across = 1;
  Index pad_top = 0;
  Index pad_bottom = 0;
  Index pad_left = 0;
  Index pad_right = 0;
};

/// Images whose channels are all the numbers under the window, line by line, padded with zeros.
/// matmul(patches(x, window), w) is a convolution.
[[nodiscard]] Expr patches(const Expr& images, const SlidingWindow& window);
/// Of each channel, over the part of the window that lies inside the image.
[[nodiscard]] Expr window_max(const Expr& images, const SlidingWindow& window);
[[nodiscard]] Expr window_mean(const Expr& images, const SlidingWindow& window);

// ---- Losses: means over the entries of `z`, 1 x 1. The target may be repeated to fit, as in
// `add`. With `weights`, one for each row or each entry, the mean is weighted, and what has weight
// 0 is not read: it is a mask. Weights get no gradient.

[[nodiscard]] Expr mse(const Expr& z, const Expr& target);
[[nodiscard]] Expr mse(const Expr& z, const Expr& target, const Expr& weights);
/// The mean absolute error, or L1 loss.
[[nodiscard]] Expr mae(const Expr& z, const Expr& target);
[[nodiscard]] Expr mae(const Expr& z, const Expr& target, const Expr& weights);
/// Of sigmoid(z) against targets in [0, 1].
[[nodiscard]] Expr binary_cross_entropy(const Expr& z, const Expr& target);
[[nodiscard]] Expr binary_cross_entropy(const Expr& z, const Expr& target, const Expr& weights);
/// Of softmax(z) against `labels`, which are indices: a mean over the rows whose label is not -1.
[[nodiscard]] Expr cross_entropy(const Expr& z, const Expr& labels);
[[nodiscard]] Expr cross_entropy(const Expr& z, const Expr& labels, const Expr& row_weights);

[[nodiscard]] Expr custom(std::shared_ptr<const Primitive> primitive, const Exprs& inputs);

}  // namespace cofacet::nn
