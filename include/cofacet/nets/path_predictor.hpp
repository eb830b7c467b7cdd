#pragma once

// Where a walk along the edges of a complex goes next, by SCoNe (Roddenberry et al. 2021). A path
// is a list of vertex labels, and its flow is 1 along each step. The scores of the last vertex's
// neighbours depend only on the edges near it, and only those are computed.

#include <cstdint>
#include <vector>

#include <cofacet/calculus/geometry.hpp>
#include <cofacet/lens/train.hpp>

namespace cofacet {

struct PathPredictorOptions {
  std::vector<Index> widths = {16, 16, 16};
  double learning_rate = 0.005;
  double weight_decay = 5e-5;
  Index max_iter = 100;  ///< Passes of Adam over the paths.
  Index batch_size = 32;
  std::uint64_t seed = 0;
  ProgressCallback progress = {};
};

struct PathPredictor {
  std::vector<Index> widths;
  nn::TrainResult training;
};

/// Learns to predict the last vertex of each path from those before it.
/// @throws std::invalid_argument, naming the path, if it has under three vertices or a step that is
/// no edge.
[[nodiscard]] PathPredictor fit_path_predictor(const Geometry& geometry, VertexLists paths,
                                               const PathPredictorOptions& options = {});

/// Shape (paths, vertices): the probability that each neighbour of a path's end comes next. The
/// complex may be another than that of the training.
[[nodiscard]] SparseMatrix next_step_probabilities(const PathPredictor& predictor,
                                                   const Geometry& geometry, VertexLists paths,
                                                   const ProgressCallback& progress = {});

}  // namespace cofacet
