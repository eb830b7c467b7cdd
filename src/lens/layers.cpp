#include <cmath>

#include <cofacet/lens/layers.hpp>

#include "layer_parts.hpp"

namespace cofacet::nn::layers {

using detail::check_size;
using detail::plus_bias;
using detail::times_weight;

Expr detail::times_weight(const Expr& x, Index width, const WeightOptions& options) {
  return matmul(
      x, parameter("weight",
                   {.cols = width, .initializer = options.initializer, .decay = options.decay}));
}

Expr detail::plus_bias(const Expr& x, Index width, const WeightOptions& options) {
  if (!options.bias) return x;
  const ParameterOptions row{
      .rows = 1, .cols = width, .initializer = Initializer::zeros, .decay = options.decay};
  return x + parameter("bias", row);
}

Para dense(Index width, const WeightOptions& options) {
  check_size("dense", "width", width);
  const auto body = [&](const Expr& x) {
    return plus_bias(times_weight(x, width, options), width, options);
  };
  return Para(body).named("dense");
}

Para propagate(const Expr& a, Index width, const WeightOptions& options) {
  check_size("propagate", "width", width);
  const auto body = [&](const Expr& x) {
    return plus_bias(matmul(a, times_weight(x, width, options)), width, options);
  };
  return Para(body).named("propagate");
}

Lens activation(Op op, const std::vector<double>& attributes) {
  const auto body = [&](const Expr& x) { return Expr({.op = op, .attributes = attributes}, {x}); };
  return Lens(body).named(std::string(op_name(op)));
}

Lens dropout(double rate) { return activation(Op::dropout, {rate}); }

Para batch_norm(double momentum, double epsilon) {
  const auto body = [&](const Expr& x) { return nn::batch_norm(x, momentum, epsilon); };
  return Para(body).named("batch_norm");
}

Para residual(const Para& f) {
  return Para([&](const Expr& x) { return x + f(x); });
}

Lens images(Index height, Index width) {
  check_size("images", "height", height);
  check_size("images", "width", width);
  const auto body = [&](const Expr& x) { return as_images(x, height, width); };
  return Lens(body).named(height == 1 ? "sequences" : "images");
}

Lens flatten() { return activation(Op::flatten); }

SlidingWindow padded(SlidingWindow window, Padding padding) {
  for (const Index size : {window.height, window.width}) check_size("window", "size", size);
  for (const Index stride : {window.stride_down, window.stride_across}) {
    check_size("window", "stride", stride);
  }
  const Index down = padding == Padding::valid ? 0 : window.height - 1;
  const Index across = padding == Padding::valid ? 0 : window.width - 1;
  window.pad_top = padding == Padding::causal ? down : down / 2;
  window.pad_left = padding == Padding::causal ? across : across / 2;
  window.pad_bottom = down - window.pad_top;
  window.pad_right = across - window.pad_left;
  return window;
}

Para convolution(Index channels, const SlidingWindow& window, const WeightOptions& options) {
  check_size("conv", "channels", channels);
  const auto body = [&](const Expr& x) {
    return plus_bias(times_weight(patches(x, window), channels, options), channels, options);
  };
  return Para(body).named("conv");
}

Lens max_pool(const SlidingWindow& window) {
  return Lens([&](const Expr& x) { return window_max(x, window); }).named("max_pool");
}

Lens mean_pool(const SlidingWindow& window) {
  return Lens([&](const Expr& x) { return window_mean(x, window); }).named("mean_pool");
}

Para attention(const Expr& graph, Index width, const AttentionOptions& options) {
  const Index heads = options.heads;
  check_size("attention", "width", width);
  check_size("attention", "heads", heads);
  check_size("attention", "width times heads", width * heads);
  require_memory(8.0 * static_cast<double>(width * heads) * static_cast<double>(heads),
                 "attention");
  Matrix membership(heads * width, heads);
  for (Index col = 0; col < heads * width; ++col) membership(col, col / width) = 1;
  const Expr own_head = constant(std::move(membership));
  const ParameterOptions direction{.rows = 1,
                                   .cols = heads * width,
                                   .initializer = Initializer::uniform,
                                   .scale = std::sqrt(6.0 / static_cast<double>(width + 1)),
                                   .decay = options.weights.decay};

  const auto body = [&](const Expr& x) {
    const Expr z = times_weight(x, heads * width, options.weights);
    const Expr own = matmul(z, transpose(parameter("own", direction)) * own_head);
    const Expr other = matmul(z, transpose(parameter("other", direction)) * own_head);
    const Expr scores = gather(own, entry_rows(graph)) + gather(other, entry_columns(graph));
    Expr shares = segment_softmax(leaky_relu(scores, options.slope), row_segments(graph));
    if (options.dropout != 0) shares = nn::dropout(shares, options.dropout);

    Exprs mixed;
    for (Index head = 0; head < heads; ++head) {
      mixed.push_back(matmul(with_entries(graph, slice_columns(shares, head, head + 1)),
                             slice_columns(z, head * width, (head + 1) * width)));
    }
    if (!options.average) return plus_bias(join_columns(mixed), heads * width, options.weights);
    Expr total = mixed[0];
    for (Index head = 1; head < heads; ++head) total = total + mixed[head];
    return plus_bias(1.0 / static_cast<double>(heads) * total, width, options.weights);
  };
  return Para(body).named("attention");
}

}  // namespace cofacet::nn::layers
