#pragma once

#include <cofacet/kernels/kernels.hpp>

// The inner loops of neural networks. Plain data only, as in kernels.hpp. Matrices are row-major.
namespace cofacet::kernels {

/// Entry (i, j) is data[i * row_step + j * col_step].
template <class Real>
struct Operand {
  const Real* data;
  Index row_step;
  Index col_step;
};

/// out (+)= a b, where a is (rows, depth) and b is (depth, cols).
template <class Real>
struct DenseProduct {
  Operand<Real> a;
  Operand<Real> b;
  Real* out;
  Index out_step;
  Index rows;
  Index depth;
  Index cols;
  bool accumulate;
  /// If set, these replace the steps of `a`: entry (i, k) is at row_offsets[i] + col_offsets[k].
  const Index* row_offsets = nullptr;
  const Index* col_offsets = nullptr;
};

/// Splitting a dense product at multiples of this many columns leaves its rounding as it is.
inline constexpr Index kProductColumns = 64;

/// out (+)= a x, where `a` is in compressed sparse rows, and x and out have `cols` columns.
template <class Real>
struct SparseProduct {
  const std::int32_t* starts;
  const std::int32_t* columns;
  const Real* values;
  const std::int32_t* places;  ///< Null, or where in `values` each entry is.
  /// Null, or the rows in an order that puts those of like length together, so that loops end when
  /// the processor expects it. A range of rows is then a range of this list.
  const std::int32_t* order;
  bool prefetch;  ///< For an x that is far larger than the caches. Only without an order.
  const Real* x;
  Real* out;
  Index cols;
  bool accumulate;
};

/// A slice is this many rows of like length, whose entries come in turns and are padded with zeros.
inline constexpr Index kSliceRows = 8;
/// In the second place of a slice's rows: the entries all belong to the row in the first place.
inline constexpr std::int32_t kSharedRow = -2;

/// A SparseProduct whose `a` is in slices (Kreutzer et al. 2014).
template <class Real>
struct SlicedProduct {
  const Index* starts;       ///< The first entry of each slice.
  const std::int32_t* rows;  ///< kSliceRows for each slice; -1 stands for none.
  const std::int32_t* columns;
  const Real* x;
  Real* out;
  Index cols;
  bool accumulate;
};

/// The derivative is a function of the result, except from `log` on, where it needs the argument.
enum class Activation : std::uint8_t {
  none,
  affine,
  relu,
  leaky_relu,
  elu,
  tanh,
  sigmoid,
  softplus,
  exp,
  soft_threshold,
  log,
  abs,
  power,
};

/// What happens to each entry after a product: bias, then activation, then dropout.
template <class Real>
struct Finish {
  Index cols;
  const Real* bias;  ///< Or null.
  Activation activation;
  Real first;  ///< The activation's attributes.
  Real second;
  Key drop_below;  ///< An entry is dropped if its hash is smaller.
  Real keep;       ///< The share that is not.
  std::uint64_t key;
  const std::int32_t* origins;  ///< Null, or the number that each row had before pruning.
};

enum class Arithmetic : std::uint8_t { first, add, subtract, multiply, divide };

/// out (+)= factor * (a op b). The operands' col_step is 0 or 1.
template <class Real>
struct Combination {
  Arithmetic op;
  Operand<Real> a;
  Operand<Real> b;
  Real factor;
  Real* out;
  Index out_step;
  Index rows;
  Index cols;
  bool accumulate;
};

/// A window that slides over images whose channels lie side by side.
struct Sweep {
  Index height, width, channels;
  Index window_height, window_width;
  Index stride_down, stride_across;
  Index pad_top, pad_left;
  Index out_height, out_width;
};

enum class WindowJob : std::uint8_t { patches, maximum, mean };

enum class StepRule : std::uint8_t { descent, momentum, nesterov, adagrad, adam };

template <class Real>
struct Update {
  StepRule rule;
  Real* parameters;
  const Real* gradient;
  Real* velocity;
  Real* squares;
  Real gradient_scale, decay, rate, momentum, beta2, epsilon;
  Real root_scale;  ///< Adam's correction to the root of `squares`; `rate` has the other.
};

template <class Real>
struct LensKernels {
  void (*dense_product)(const DenseProduct<Real>& product);
  /// The rows [begin, end), here and below.
  void (*sparse_product)(const SparseProduct<Real>& product, Index begin, Index end);
  /// The slices [begin, end), whose entries alone are in `values`.
  void (*sliced_product)(const SlicedProduct<Real>& product, const Real* values, Index begin,
                         Index end);
  /// out[k] += (row i of a) . (row j of b), for `count` entries k at (i, j).
  void (*pattern_dots)(const std::int32_t* rows, const std::int32_t* columns, const Real* a,
                       const Real* b, Index cols, Real* out, Index count);

  /// `in` may be `out`.
  void (*finish)(const Finish<Real>& finish, const Real* in, Real* out, Index begin, Index end);
  /// Pulls `gradient` back in place, given the result or the argument, as the activation needs.
  void (*unfinish)(const Finish<Real>& finish, const Real* at, Real* gradient, Index begin,
                   Index end);
  void (*combine)(const Combination<Real>& combination);
  /// out += factor * the sum of the rows.
  void (*add_rows)(const Real* x, Index rows, Index cols, Real factor, Real* out);
  /// Row i of out = row indices[i] of x, or zeros.
  void (*gather_rows)(const Real* x, const std::int32_t* indices, Index count, Index cols,
                      Real* out);
  /// Row indices[i] of out += row i of x.
  void (*scatter_rows)(const Real* x, const std::int32_t* indices, Index count, Index cols,
                       Real* out);

  /// Of one image.
  void (*slide)(WindowJob job, const Sweep& sweep, const Real* image, Real* out);
  /// Sets `image_gradient`, or adds to it.
  void (*unslide)(WindowJob job, const Sweep& sweep, const Real* image, const Real* out,
                  const Real* gradient, Real* image_gradient, bool accumulate);

  void (*update)(const Update<Real>& update, Index begin, Index end);
};

struct LensTable {
  LensKernels<float> floats;
  LensKernels<double> doubles;
};

}  // namespace cofacet::kernels
