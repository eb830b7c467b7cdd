#include <cofacet/homology/rips.hpp>

#include <cofacet/core/errors.hpp>
#include <cofacet/homology/rips_representatives.hpp>
#include <cofacet/metric/landmarks.hpp>

#include "homology/rips/engine.hpp"

namespace cofacet {

Persistence solve_rips(RipsProblem problem, bool keep_state, Monitor& monitor) {
  detail::check_options(problem.max_dim, problem.threshold, problem.field);
  Persistence result;
  result.field = static_cast<int>(problem.field);
  result.threshold = problem.threshold;
  result.landmarks = problem.rows;
  const auto engine = std::make_shared<const detail::RipsEngine>(problem, monitor);
  result.diagrams = engine->diagrams(monitor);
  result.representatives =
      std::make_shared<RipsRepresentatives>(std::move(problem), keep_state ? engine : nullptr);
  return result;
}

Persistence rips(const MetricSpace& space, const RipsOptions& options, Monitor& monitor) {
  detail::check_options(options.max_dim, options.threshold, options.field);
  RipsProblem problem{space, {}, options.max_dim, options.threshold, options.field};
  double error_bound = 0;
  if (options.landmarks && *options.landmarks < size_of(space)) {
    const Landmarks landmarks = farthest_points(space, *options.landmarks, monitor);
    error_bound = distortion_bound(space, landmarks, monitor);
    problem.rows = landmarks.rows;
    problem.space = select_rows(space, landmarks.rows);
  }
  Persistence result = solve_rips(std::move(problem), options.keep_state, monitor);
  result.error_bound = error_bound;
  return result;
}

Persistence rips(const MetricSpace& space, const RipsOptions& options) {
  Monitor monitor(options.progress);
  return rips(space, options, monitor);
}

Persistence rips(MatrixView points, const RipsOptions& options) {
  return rips(PointCloud(points), options);
}

}  // namespace cofacet
