#include <cofacet/nets/path_predictor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/lens/ops.hpp>
#include <cofacet/nets/topological.hpp>

namespace cofacet {
namespace {

using nn::Datum;
using nn::Expr;

constexpr std::array kContexts{"K.down_1", "K.up_1", "K.boundary_1"};
constexpr std::size_t kBoundary = 2;

/// The parts of a complex around the ends of paths, side by side as one complex.
class Surroundings {
 public:
  /// `whole` has the operators of the complex. `places` has -1 for each edge, before and after.
  Surroundings(const Complex& complex, const nn::Feed& whole, Index depth, std::span<Index> places)
      : complex_(complex), depth_(depth), places_(places) {
    for (std::size_t i = 0; i < kContexts.size(); ++i) whole_[i] = &whole.at(kContexts[i]);
  }

  /// `walked` vertices of the path make its flow. One more, if there is one, is the answer.
  void add(Index number, std::span<const Index> path, Index walked) {
    if (walked < 2) {
      reject("paths[", number, "] has ", path.size(), " vertices, but needs ",
             2 + std::ssize(path) - walked, " or more.");
    }
    std::vector<std::pair<Cell, int>> steps;
    for (Index i = 1; i < std::ssize(path); ++i)
      steps.push_back(step(number, path[i - 1], path[i]));
    const Index first_choice = std::ssize(choices_);
    const Vertex end = complex_.vertex_of(path[walked - 1]);
    for (const Cell edge : complex_.cofacets(0)[end]) {
      const auto ends = complex_.cells(1)[edge];
      choices_.push_back(static_cast<SparseIndex>(ends[ends[0] == end ? 1 : 0]));
    }
    const std::span choices = std::span(choices_).subspan(first_choice);
    std::ranges::sort(choices);
    offsets_.push_back(std::ssize(choices_));
    if (walked < std::ssize(path)) {
      const auto next = static_cast<SparseIndex>(complex_.vertex_of(path[walked]));
      answers_.push_back(first_choice + (std::ranges::find(choices, next) - choices.begin()));
    }

    const std::vector<SparseIndex> near = edges_near(choices);
    const Index first_edge = std::ssize(flows_);
    flows_.resize(first_edge + near.size());
    for (Index i = 0; i < std::ssize(near); ++i) places_[near[i]] = first_edge + i;
    for (const auto& [edge, sign] : std::span(steps).first(walked - 1)) {
      if (places_[edge] >= 0) flows_[places_[edge]] += sign;
    }
    for (std::size_t which = 0; which < kContexts.size(); ++which) {
      for (const SparseIndex row :
           which == kBoundary ? std::span<const SparseIndex>(choices) : near) {
        copy_row(*whole_[which], row, parts_[which]);
      }
    }
    for (const SparseIndex edge : near) places_[edge] = -1;
  }

  [[nodiscard]] nn::Feed feed() {
    nn::Feed feed{{"flows", MatrixView(flows_.data(), std::ssize(flows_), 1)},
                  {"choices", Datum::segments(std::span(offsets_))},
                  {"answers", Datum::indices(std::span(answers_))}};
    for (std::size_t which = 0; which < kContexts.size(); ++which) {
      parts_[which].cols = std::ssize(flows_);
      feed[kContexts[which]] = std::move(parts_[which]);
    }
    return feed;
  }

  /// A row for each path, with the value of each of its choices in the column of that vertex.
  void append_rows(std::span<const double> values, SparseMatrix& matrix) const {
    for (const Index end : std::span(offsets_).subspan(1)) {
      matrix.starts.push_back(static_cast<SparseIndex>(matrix.entries() + end));
      ++matrix.rows;
    }
    matrix.columns.insert(matrix.columns.end(), choices_.begin(), choices_.end());
    matrix.values.insert(matrix.values.end(), values.begin(), values.end());
  }

 private:
  [[nodiscard]] std::pair<Cell, int> step(Index number, Index from, Index to) const {
    const std::array ends{from, to};
    const Located edge = complex_.locate(1, VertexLists(ends, 2))[0];
    if (edge.cell == kNoCell) {
      reject("paths[", number, "] has a step that is no edge of the complex. Each vertex must be ",
             "a neighbour of the one before.");
    }
    return {edge.cell, edge.sign};
  }

  /// Those on which the scores of these vertices depend, in rising order.
  std::vector<SparseIndex> edges_near(std::span<const SparseIndex> vertices) {
    std::vector<SparseIndex> near;
    const auto reach = [&](std::size_t which, Index row) {
      const Datum& matrix = *whole_[which];
      for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        if (std::exchange(places_[matrix.columns[entry]], 0) < 0)
          near.push_back(matrix.columns[entry]);
      }
    };
    for (const SparseIndex vertex : vertices) reach(kBoundary, vertex);
    for (Index layer = 0, done = 0; layer < depth_; ++layer) {
      for (const Index found = std::ssize(near); done < found; ++done) {
        for (std::size_t which = 0; which < kBoundary; ++which) reach(which, near[done]);
      }
    }
    std::ranges::sort(near);
    return near;
  }

  void copy_row(const Datum& from, Index row, SparseMatrix& to) const {
    for (Index entry = from.starts[row]; entry < from.starts[row + 1]; ++entry) {
      if (places_[from.columns[entry]] < 0) continue;
      to.columns.push_back(static_cast<SparseIndex>(places_[from.columns[entry]]));
      to.values.push_back(from.values(entry, 0));
    }
    if (std::max(to.entries(), to.rows) >= std::numeric_limits<SparseIndex>::max() / 2) {
      throw OutOfMemory(
          "the paths together reach over 2^30 pairs of edges. Use fewer, or fewer layers.");
    }
    to.starts.push_back(static_cast<SparseIndex>(to.entries()));
    ++to.rows;
  }

  const Complex& complex_;
  std::array<const Datum*, kContexts.size()> whole_{};
  Index depth_;
  std::span<Index> places_;  // Of each edge around the current path; -1 for the others.
  std::array<SparseMatrix, kContexts.size()> parts_;
  std::vector<double> flows_;
  std::vector<SparseIndex> choices_;
  std::vector<Index> offsets_{0};
  std::vector<Index> answers_;
};

Expr scores(const std::vector<Index>& widths) {
  return typed(nn::scone(widths)(nn::input("flows")), "");
}

/// The cross-entropy of the answers, each among its own choices.
nn::Net loss_of(const Expr& z) {
  const Expr choices = nn::context("choices");
  const Expr lowered = z - gather(stop_gradient(segment_max(z, choices)), segment_ids(choices));
  return nn::Net(
      {mean(log(segment_sum(exp(lowered), choices)) - gather(lowered, nn::input("answers")))});
}

}  // namespace

PathPredictor fit_path_predictor(const Geometry& geometry, VertexLists paths,
                                 const PathPredictorOptions& options) {
  if (paths.size() == 0) reject("paths is empty.");
  if (options.max_iter < 1) reject("max_iter must be 1 or more, got ", options.max_iter, ".");
  if (options.batch_size < 1) reject("batch_size must be 1 or more, got ", options.batch_size, ".");
  Monitor monitor(options.progress);
  const nn::Net net = loss_of(scores(options.widths));
  const nn::Feed whole = nn::feed_complex(net, geometry, options.progress);
  std::vector<Index> places(geometry.complex().size(1), -1);

  // The batches stay the same, so that each can have a plan that is pruned to it.
  Random random(options.seed);
  const std::vector<Index> order = random.permutation(paths.size());
  const Index batches = ceil_div(paths.size(), std::min(options.batch_size, paths.size()));
  const auto first_of = [&](Index batch) { return batch * paths.size() / batches; };
  std::vector<nn::Plan> plans;
  monitor.begin("planning", paths.size());
  for (Index batch = 0; batch < batches; ++batch) {
    Surroundings around(geometry.complex(), whole, std::ssize(options.widths), places);
    for (Index i = first_of(batch); i < first_of(batch + 1); ++i) {
      around.add(order[i], paths[order[i]], std::ssize(paths[order[i]]) - 1);
      monitor.advance(1);
    }
    plans.emplace_back(net, around.feed(), nn::PlanOptions{.seed = options.seed});
  }

  nn::Optimizer<float> adam({.rate = options.learning_rate, .decay = options.weight_decay},
                            plans[0].trainable_size());
  PathPredictor predictor{options.widths, {}};
  const nn::Plan* latest = plans.data();
  monitor.begin("training", options.max_iter);
  for (Index epoch = 0; epoch < options.max_iter; ++epoch) {
    double total = 0;
    for (const Index batch : random.permutation(batches)) {
      nn::Plan& plan = plans[batch];
      if (&plan != latest) plan.copy_weights(*std::exchange(latest, &plan));
      plan.forward(monitor);
      total += plan.output()(0, 0) * static_cast<double>(first_of(batch + 1) - first_of(batch));
      plan.reverse(0, monitor);
      adam.reverse(plan.flat_weights<float>(), plan.flat_gradient<float>(), monitor);
      monitor.poll();
    }
    if (!std::isfinite(total)) {
      throw nn::Diverged(concat("the loss diverged in epoch ", epoch, ". Lower learning_rate."));
    }
    predictor.training.losses.push_back(total / static_cast<double>(paths.size()));
    monitor.advance(1);
  }
  predictor.training.weights = latest->weights();
  predictor.training.best_epoch = options.max_iter - 1;
  return predictor;
}

SparseMatrix next_step_probabilities(const PathPredictor& predictor, const Geometry& geometry,
                                     VertexLists paths, const ProgressCallback& progress) {
  constexpr Index kBatch = 256;
  Monitor monitor(progress);
  const nn::Net net({segment_softmax(scores(predictor.widths), nn::context("choices"))});
  const nn::Feed whole = nn::feed_complex(net, geometry, progress);
  std::vector<Index> places(geometry.complex().size(1), -1);
  SparseMatrix shares(0, geometry.complex().size(0));
  monitor.begin("predicting", paths.size());
  for (Index first = 0; first < paths.size(); first += kBatch) {
    Surroundings around(geometry.complex(), whole, std::ssize(predictor.widths), places);
    for (Index i = first; i < std::min(paths.size(), first + kBatch); ++i) {
      around.add(i, paths[i], std::ssize(paths[i]));
      monitor.advance(1);
    }
    const Matrix found = nn::evaluate(net, around.feed(), predictor.training.weights);
    around.append_rows(found.values(), shares);
  }
  return shares;
}

}  // namespace cofacet
