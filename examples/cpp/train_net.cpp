// Trains a graph network on a ring with two labelled nodes, and runs it on a longer ring.
#include <iostream>
#include <vector>

#include <cofacet/lens/lens.hpp>
#include <cofacet/lens/ops.hpp>
#include <cofacet/lens/train.hpp>

namespace nn = cofacet::nn;
using cofacet::Index;

namespace {

/// Nodes in the first half have the feature 1 and the others -1, but every fifth one lies.
nn::Feed ring(int nodes) {
  std::vector<cofacet::SparseEntry> means;
  cofacet::Matrix features(nodes, 1);
  for (int i = 0; i < nodes; ++i) {
    for (const int step : {-1, 0, 1}) means.push_back({i, (i + step + nodes) % nodes, 1.0 / 3});
    features(i, 0) = (2 * i < nodes) == (i % 5 != 2) ? 1 : -1;
  }
  return {{"x", features}, {"A", cofacet::from_entries(nodes, nodes, means)}};
}

/// A x W. Each use of the layer has its own W, and all share A.
nn::Para propagate(Index width) {
  const nn::Para layer([=](const nn::Expr& x) {
    return nn::matmul(nn::matmul(nn::context("A"), x), nn::parameter("W", {.cols = width}));
  });
  return layer.named("propagate");
}

}  // namespace

int main() {
  const nn::Para model = propagate(8) >> nn::Lens(nn::tanh) >> propagate(2);
  const nn::Expr scores = model(nn::input("x"));
  const nn::Net net({scores, nn::cross_entropy(scores, nn::input("labels"))});

  std::vector<Index> labels(20, -1);
  labels[5] = 0;
  labels[15] = 1;
  nn::Feed feed = ring(20);
  feed["labels"] = nn::Datum::indices(labels);
  const nn::TrainResult fit = nn::train(net, feed, {.optimizer = {.rate = 0.05}, .epochs = 100});
  std::cout << "loss: " << fit.losses.front() << " -> " << fit.losses.back() << '\n';

  const cofacet::Matrix found = nn::evaluate(net, ring(100), fit.weights);
  Index right = 0;
  for (Index i = 0; i < 100; ++i) right += (found(i, 0) > found(i, 1)) == (i < 50) ? 1 : 0;
  std::cout << "right on the longer ring: " << right << " of 100\n";
}
