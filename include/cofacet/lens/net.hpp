#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cofacet/lens/datum.hpp>

// An expression is built from the functions of ops.hpp, and laid out in a Net to be run or saved.
namespace cofacet::nn {

// clang-format off
/// The built-in primitives. Each has the function of its name in ops.hpp, whose Expr arguments are
/// the node's inputs, and whose numbers are its attributes, both in order.
enum class Op : std::uint8_t {
  // Leaves
  input, context, parameter, constant,
  // Products
  matmul, matmul_transposed, transposed_matmul, solve, transpose,
  segment_matmul, segment_matmul_transposed, segment_transposed_matmul,
  // Entry by entry
  add, subtract, multiply, divide,
  affine, relu, leaky_relu, elu, tanh, sigmoid, softplus, exp, log, abs, power, soft_threshold,
  dropout, stop_gradient, typed,
  // Reductions
  sum, mean, sum_rows, mean_rows, sum_columns, softmax, log_softmax, standardize,
  segment_sum, segment_mean, segment_max, segment_softmax,
  // Rearrangements
  gather, join_columns, join_rows, slice_columns, slice_rows, reshape,
  top_k, even_segments, segment_ids,
  to_dense, entries, with_entries, entry_rows, entry_columns, row_segments,
  // Images
  as_images, flatten, patches, window_max, window_mean,
  // Losses
  mse, mae, cross_entropy, binary_cross_entropy,
  // A Primitive
  custom,
};
// clang-format on

[[nodiscard]] std::string_view op_name(Op op);
/// @throws std::invalid_argument if there is none of that name.
[[nodiscard]] Op op_named(std::string_view name);

/// A user's primitive on dense matrices. It computes in double, whatever the plan's precision, and
/// is called on the thread that runs the plan. Its exceptions reach the caller.
class Primitive {
 public:
  virtual ~Primitive() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Throws std::invalid_argument if the inputs do not fit; the plan adds the layer's name.
  [[nodiscard]] virtual ValueShape shape(std::span<const ValueShape> inputs) const = 0;
  /// Fills `output`, row by row.
  virtual void forward(std::span<const MatrixView> inputs, std::span<double> output) const = 0;
  /// Adds J' `gradient` to each of the `input_gradients`. Those that are not needed are empty.
  virtual void reverse(std::span<const MatrixView> inputs, MatrixView output, MatrixView gradient,
                       std::span<const std::span<double>> input_gradients) const = 0;
};

/// One primitive and where its inputs come from. Plain data, but for `primitive`.
struct NetNode {
  Op op = Op::input;
  std::vector<Index> inputs{};  ///< Earlier nodes.
  std::vector<double> attributes{};
  std::string name{};   ///< Of a leaf or a Primitive.
  std::string layer{};  ///< The layer it belongs to, or empty. See Lens::named.
  /// What the rows and columns stand for, such as "1-cochain"; empty fits anything. Set on leaves
  /// and by `typed`. A plan checks that sums and products join like with like.
  std::string row_type{};
  std::string column_type{};
  Datum constant{};
  std::shared_ptr<const Primitive> primitive{};
};

/// A value that is yet to be computed. It never changes, and copies are cheap and stand for the
/// same value: to use a parameter twice is to tie two weights.
class Expr {
 public:
  /// Applies `node.op` to `inputs`, which take the place of `node.inputs`.
  /// @throws std::invalid_argument if their number or the attributes do not suit the primitive.
  explicit Expr(NetNode node, std::vector<Expr> inputs = {});

  [[nodiscard]] const NetNode& node() const;
  [[nodiscard]] const std::vector<Expr>& inputs() const;
  /// The users' primitives that it depends on, each once. O(1).
  [[nodiscard]] std::span<const std::shared_ptr<const Primitive>> primitives() const;
  /// The same for copies, and for nothing else.
  [[nodiscard]] const void* id() const { return term_.get(); }

 private:
  struct Term;
  friend struct ExprAccess;
  std::shared_ptr<Term> term_;
};

using Exprs = std::vector<Expr>;

/// Expressions as one array of nodes, each after its inputs.
///
/// Inputs and contexts of one name become one node. Parameters are named "layer.name", and layers
/// or parameters that would share a name get the suffixes _2, _3... The nodes of the first output
/// come first, so adding outputs, such as a loss, changes neither their names nor their places.
class Net {
 public:
  Net() = default;
  explicit Net(const Exprs& outputs);
  /// Rebuilds a net from its `nodes()` and `outputs()`.
  /// @throws std::invalid_argument if they are not those of a net.
  Net(std::vector<NetNode> nodes, std::vector<Index> outputs);

  [[nodiscard]] const std::vector<NetNode>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Index>& outputs() const { return outputs_; }
  /// The names of the leaves of one kind, in order.
  [[nodiscard]] std::vector<std::string> names(Op leaf) const;

  /// The outputs as expressions again, to build on. A net of those keeps the parameters' names.
  [[nodiscard]] Exprs expressions() const;

  /// Whether the form of an output shows it to be an affine function of all parameters together.
  [[nodiscard]] bool is_affine(Index output = 0) const;

 private:
  std::vector<NetNode> nodes_;
  std::vector<Index> outputs_;
};

}  // namespace cofacet::nn
