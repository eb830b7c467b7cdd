#include <cofacet/lens/ops.hpp>

#include <utility>

#include <cofacet/core/errors.hpp>

namespace cofacet::nn {
namespace {

[[gnu::noinline]] Expr make(Op op, std::initializer_list<std::reference_wrapper<const Expr>> inputs,
                            std::initializer_list<double> attributes = {}) {
  return Expr({.op = op, .attributes = attributes}, Exprs(inputs.begin(), inputs.end()));
}

double real(Index count) { return static_cast<double>(count); }

Expr slide(Op op, const Expr& images, const SlidingWindow& window) {
  return make(op, {images},
              {real(window.height), real(window.width), real(window.stride_down),
               real(window.stride_across), real(window.pad_top), real(window.pad_bottom),
               real(window.pad_left), real(window.pad_right)});
}

}  // namespace

Expr input(std::string name, std::string row_type) {
  return Expr({.op = Op::input, .name = std::move(name), .row_type = std::move(row_type)});
}

Expr context(std::string name, std::string row_type, std::string column_type) {
  return Expr({.op = Op::context,
               .name = std::move(name),
               .row_type = std::move(row_type),
               .column_type = std::move(column_type)});
}

Expr constant(const Datum& datum, std::string row_type, std::string column_type) {
  return Expr({.op = Op::constant,
               .row_type = std::move(row_type),
               .column_type = std::move(column_type),
               .constant = datum});
}

Expr scalar(double value) { return constant(MatrixView(&value, 1, 1)); }

Expr parameter(std::string name, const ParameterOptions& options) {
  return Expr({.op = Op::parameter,
               .attributes = {real(options.rows), real(options.cols),
                              real(static_cast<Index>(options.initializer)), options.scale,
                              options.decay, options.trainable ? 1.0 : 0.0},
               .name = std::move(name),
               .row_type = options.row_type});
}

Expr bias(std::string name) {
  return parameter(std::move(name), {.rows = 1, .initializer = Initializer::zeros});
}

Expr batch_norm(const Expr& x, double momentum, double epsilon) {
  const auto row = [](const char* name, double value, bool trainable) {
    return parameter(
        name,
        {.rows = 1, .initializer = Initializer::constant, .scale = value, .trainable = trainable});
  };
  const Expr standard =
      standardize(x, row("mean", 0, false), row("variance", 1, false), momentum, epsilon);
  return standard * row("scale", 1, true) + row("shift", 0, true);
}

Expr typed(const Expr& x, std::string row_type) {
  return Expr({.op = Op::typed, .row_type = std::move(row_type)}, {x});
}

Expr custom(std::shared_ptr<const Primitive> primitive, const Exprs& inputs) {
  if (!primitive) reject("custom: the primitive is null.");
  return Expr({.op = Op::custom, .name = primitive->name(), .primitive = std::move(primitive)},
              inputs);
}

Expr join_columns(const Exprs& parts) { return Expr({.op = Op::join_columns}, parts); }
Expr join_rows(const Exprs& parts) { return Expr({.op = Op::join_rows}, parts); }

Expr matmul(const Expr& a, const Expr& b) { return make(Op::matmul, {a, b}); }
Expr matmul_transposed(const Expr& a, const Expr& b) { return make(Op::matmul_transposed, {a, b}); }
Expr transposed_matmul(const Expr& a, const Expr& b) { return make(Op::transposed_matmul, {a, b}); }
Expr solve(const Expr& s, const Expr& x) { return make(Op::solve, {s, x}); }
Expr transpose(const Expr& x) { return make(Op::transpose, {x}); }
Expr segment_matmul(const Expr& a, const Expr& b, const Expr& segments) {
  return make(Op::segment_matmul, {a, b, segments});
}
Expr segment_matmul_transposed(const Expr& a, const Expr& b, const Expr& segments) {
  return make(Op::segment_matmul_transposed, {a, b, segments});
}
Expr segment_transposed_matmul(const Expr& a, const Expr& b, const Expr& segments) {
  return make(Op::segment_transposed_matmul, {a, b, segments});
}
Expr add(const Expr& a, const Expr& b) { return make(Op::add, {a, b}); }
Expr subtract(const Expr& a, const Expr& b) { return make(Op::subtract, {a, b}); }
Expr multiply(const Expr& a, const Expr& b) { return make(Op::multiply, {a, b}); }
Expr divide(const Expr& a, const Expr& b) { return make(Op::divide, {a, b}); }
Expr affine(const Expr& x, double factor, double shift) {
  return make(Op::affine, {x}, {factor, shift});
}
Expr relu(const Expr& x) { return make(Op::relu, {x}); }
Expr leaky_relu(const Expr& x, double slope) { return make(Op::leaky_relu, {x}, {slope}); }
Expr elu(const Expr& x) { return make(Op::elu, {x}); }
Expr tanh(const Expr& x) { return make(Op::tanh, {x}); }
Expr sigmoid(const Expr& x) { return make(Op::sigmoid, {x}); }
Expr softplus(const Expr& x) { return make(Op::softplus, {x}); }
Expr exp(const Expr& x) { return make(Op::exp, {x}); }
Expr log(const Expr& x) { return make(Op::log, {x}); }
Expr abs(const Expr& x) { return make(Op::abs, {x}); }
Expr power(const Expr& x, double exponent) { return make(Op::power, {x}, {exponent}); }
Expr soft_threshold(const Expr& x, double threshold) {
  return make(Op::soft_threshold, {x}, {threshold});
}
Expr dropout(const Expr& x, double rate) { return make(Op::dropout, {x}, {rate}); }
Expr stop_gradient(const Expr& x) { return make(Op::stop_gradient, {x}); }
Expr sum(const Expr& x) { return make(Op::sum, {x}); }
Expr mean(const Expr& x) { return make(Op::mean, {x}); }
Expr sum_rows(const Expr& x) { return make(Op::sum_rows, {x}); }
Expr mean_rows(const Expr& x) { return make(Op::mean_rows, {x}); }
Expr sum_columns(const Expr& x) { return make(Op::sum_columns, {x}); }
Expr softmax(const Expr& x) { return make(Op::softmax, {x}); }
Expr log_softmax(const Expr& x) { return make(Op::log_softmax, {x}); }
Expr standardize(const Expr& x, const Expr& mean, const Expr& variance, double momentum,
                 double epsilon) {
  return make(Op::standardize, {x, mean, variance}, {momentum, epsilon});
}
Expr segment_sum(const Expr& x, const Expr& segments) {
  return make(Op::segment_sum, {x, segments});
}
Expr segment_mean(const Expr& x, const Expr& segments) {
  return make(Op::segment_mean, {x, segments});
}
Expr segment_max(const Expr& x, const Expr& segments) {
  return make(Op::segment_max, {x, segments});
}
Expr segment_softmax(const Expr& x, const Expr& segments) {
  return make(Op::segment_softmax, {x, segments});
}
Expr gather(const Expr& x, const Expr& indices) { return make(Op::gather, {x, indices}); }
Expr slice_columns(const Expr& x, Index begin, Index end) {
  return make(Op::slice_columns, {x}, {real(begin), real(end)});
}
Expr slice_rows(const Expr& x, Index begin, Index end) {
  return make(Op::slice_rows, {x}, {real(begin), real(end)});
}
Expr reshape(const Expr& x, Index rows, Index cols) {
  return make(Op::reshape, {x}, {real(rows), real(cols)});
}
Expr top_k(const Expr& x, const Expr& segments, Index k) {
  return make(Op::top_k, {x, segments}, {real(k)});
}
Expr top_k(const Expr& x, const Expr& segments, const Expr& counts, Index k) {
  return make(Op::top_k, {x, segments, counts}, {real(k)});
}
Expr even_segments(const Expr& x, Index size) { return make(Op::even_segments, {x}, {real(size)}); }
Expr segment_ids(const Expr& segments) { return make(Op::segment_ids, {segments}); }
Expr to_dense(const Expr& sparse) { return make(Op::to_dense, {sparse}); }
Expr entries(const Expr& sparse) { return make(Op::entries, {sparse}); }
Expr with_entries(const Expr& sparse, const Expr& column) {
  return make(Op::with_entries, {sparse, column});
}
Expr entry_rows(const Expr& sparse) { return make(Op::entry_rows, {sparse}); }
Expr entry_columns(const Expr& sparse) { return make(Op::entry_columns, {sparse}); }
Expr row_segments(const Expr& sparse) { return make(Op::row_segments, {sparse}); }
Expr as_images(const Expr& x, Index height, Index width) {
  return make(Op::as_images, {x}, {real(height), real(width)});
}
Expr flatten(const Expr& images) { return make(Op::flatten, {images}); }
Expr patches(const Expr& images, const SlidingWindow& window) {
  return slide(Op::patches, images, window);
}
Expr window_max(const Expr& images, const SlidingWindow& window) {
  return slide(Op::window_max, images, window);
}
Expr window_mean(const Expr& images, const SlidingWindow& window) {
  return slide(Op::window_mean, images, window);
}
Expr mse(const Expr& z, const Expr& target) { return make(Op::mse, {z, target}); }
Expr mse(const Expr& z, const Expr& target, const Expr& weights) {
  return make(Op::mse, {z, target, weights});
}
Expr mae(const Expr& z, const Expr& target) { return make(Op::mae, {z, target}); }
Expr mae(const Expr& z, const Expr& target, const Expr& weights) {
  return make(Op::mae, {z, target, weights});
}
Expr binary_cross_entropy(const Expr& z, const Expr& target) {
  return make(Op::binary_cross_entropy, {z, target});
}
Expr binary_cross_entropy(const Expr& z, const Expr& target, const Expr& weights) {
  return make(Op::binary_cross_entropy, {z, target, weights});
}
Expr cross_entropy(const Expr& z, const Expr& labels) {
  return make(Op::cross_entropy, {z, labels});
}
Expr cross_entropy(const Expr& z, const Expr& labels, const Expr& row_weights) {
  return make(Op::cross_entropy, {z, labels, row_weights});
}

}  // namespace cofacet::nn
