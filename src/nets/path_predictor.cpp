#include <cofacet/nets/path_predictor.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <cofacet/core/errors.hpp>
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
  Surroundings(const nn::Net& net, const Geometry& geometry, Index depth,
               const ProgressCallback& progress)
      : complex_(geometry.complex()),
        whole_(nn::feed_complex(net, geometry, progress)),
        depth_(depth),
        places_(complex_.size(1), -1) {}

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
        copy_row(whole_.at(kContexts[which]), row, parts_[which]);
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

  /// A value for each choice, in the row of its path and the column of its vertex.
  [[nodiscard]] SparseMatrix by_vertex(std::span<const double> values) const {
    SparseMatrix matrix(std::ssize(offsets_) - 1, complex_.size(0));
    matrix.starts.assign(offsets_.begin(), offsets_.end());
    matrix.columns.assign(choices_.begin(), choices_.end());
    matrix.values.assign(values.begin(), values.end());
    return matrix;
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
      const Datum& matrix = whole_.at(kContexts[which]);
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
  nn::Feed whole_;
  Index depth_;
  std::vector<Index> places_;  // Of each edge around the current path; -1 for the others.
  std::array<SparseMatrix, kContexts.size()> parts_;
  std::vector<double> flows_;
  std::vector<SparseIndex> choices_;
  std::vector<Index> offsets_{0};
  std::vector<Index> answers_;
};

Surroundings surroundings(const nn::Net& net, const Geometry& geometry, VertexLists paths,
                          Index depth, bool answered, const ProgressCallback& progress) {
  if (paths.size() == 0) reject("paths is empty.");
  Monitor monitor(progress);
  Surroundings around(net, geometry, depth, progress);
  for (Index i = 0; i < paths.size(); ++i) {
    monitor.poll();
    around.add(i, paths[i], std::ssize(paths[i]) - (answered ? 1 : 0));
  }
  return around;
}

Expr scores(const std::vector<Index>& widths) {
  return typed(nn::scone(widths)(nn::input("flows")), "");
}

}  // namespace

PathPredictor fit_path_predictor(const Geometry& geometry, VertexLists paths,
                                 const PathPredictorOptions& options) {
  const Expr choices = nn::context("choices");
  const Expr z = scores(options.widths);
  const Expr lowered = z - gather(stop_gradient(segment_max(z, choices)), segment_ids(choices));
  const Expr surprise =
      log(segment_sum(exp(lowered), choices)) - gather(lowered, nn::input("answers"));
  const nn::Net net({mean(surprise)});
  Surroundings around =
      surroundings(net, geometry, paths, std::ssize(options.widths), true, options.progress);
  const nn::TrainOptions training{
      .optimizer = {.rate = options.learning_rate, .decay = options.weight_decay},
      .plan = {.seed = options.seed},
      .epochs = options.max_iter};
  return {options.widths, nn::train(net, around.feed(), training, {}, options.progress)};
}

SparseMatrix next_step_probabilities(const PathPredictor& predictor, const Geometry& geometry,
                                     VertexLists paths, const ProgressCallback& progress) {
  const nn::Net net({segment_softmax(scores(predictor.widths), nn::context("choices"))});
  Surroundings around =
      surroundings(net, geometry, paths, std::ssize(predictor.widths), false, progress);
  const Matrix shares = nn::evaluate(net, around.feed(), predictor.training.weights, {}, progress);
  return around.by_vertex(shares.values());
}

}  // namespace cofacet
