#include <cofacet/calculus/circular.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/linalg/vectors.hpp>
#include <cofacet/metric/landmarks.hpp>
#include <cofacet/metric/radius_graph.hpp>

#include "extension.hpp"
#include "least_squares.hpp"
#include "lift.hpp"

namespace cofacet {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// A loop is separated from at most this many of those that stand out, besides those asked for.
constexpr Index kMostCompanions = 12;
constexpr Index kPoolPerLandmark = 10;
constexpr Index kPoolNumbers = 500'000;

std::vector<Index> counting(Index size) {
  std::vector<Index> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

SparseMatrix graph_at(const MetricSpace& space, double scale, Monitor& monitor) {
  const Index size = size_of(space);
  const DistanceGraph near =
      radius_graph(space, detail::finite_bound(scale), counting(size), monitor);
  const auto later = [&](Index v) {
    const auto all = near.neighbours(v);
    return std::span(std::ranges::upper_bound(all, v), all.end());
  };
  SparseMatrix graph(size, size);
  for (Index v = 0; v < size; ++v) graph.starts[v + 1] = static_cast<SparseIndex>(later(v).size());
  graph.allocate_rows();
  for_each_index(size, monitor, [&](Index v) {
    std::ranges::copy(later(v), graph.columns.begin() + graph.starts[v]);
  });
  std::ranges::fill(graph.values, 1.0);
  return graph;
}

/// The sum of the products of two chains of edges, which are in one order.
double overlap(const Chain& a, const Chain& b, std::span<const Index> rows) {
  const auto edge = [&](const Chain& chain, Index i) {
    return std::pair(rows[chain.simplices[2 * i]], rows[chain.simplices[2 * i + 1]]);
  };
  double sum = 0;
  for (Index i = 0, j = 0; i < std::ssize(a.coefficients) && j < std::ssize(b.coefficients);) {
    const auto order = edge(a, i) <=> edge(b, j);
    if (order == 0) sum += static_cast<double>(a.coefficients[i] * b.coefficients[j]);
    i += order <= 0 ? 1 : 0;
    j += order >= 0 ? 1 : 0;
  }
  return sum;
}

/// Subtracts whole multiples of one class from another while that lowers its energy, as in the
/// lattice reduction of Scoccola et al. (2023). `products` holds the classes' inner products, and
/// each column of `turns` one's potential.
void separate(Matrix& products, Matrix& turns, Monitor& monitor) {
  const Index count = products.rows();
  for (bool changed = true; changed;) {
    changed = false;
    monitor.poll();
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < count; ++j) {
        const double ratio = products(i, j) / products(j, j);
        if (products(i, i) < products(j, j) || i == j || !(std::abs(ratio) > 0.501)) continue;
        const double times = std::round(ratio);
        for (Index k = 0; k < count; ++k) products(i, k) -= times * products(j, k);
        for (Index k = 0; k < count; ++k) products(k, i) -= times * products(k, j);
        for (Index v = 0; v < turns.rows(); ++v) turns(v, i) -= times * turns(v, j);
        changed = true;
      }
    }
  }
}

/// The angles of the landmarks around the loops of one Rips result.
class LoopSmoother {
 public:
  LoopSmoother(const Persistence& persistence, Monitor& monitor)
      : persistence_(persistence),
        monitor_(monitor),
        lifter_(persistence, 1, monitor),
        size_(size_of(lifter_.problem().space)),
        rows_(lifter_.problem().rows.empty() ? counting(size_) : lifter_.problem().rows) {}

  /// The column of a bar that does not lift is all NaN.
  CircularMap map_of(std::span<const Index> bars, std::optional<double> scale) {
    CircularMap map{rows_, Matrix(size_, std::ssize(bars)), std::vector<double>(bars.size())};
    const auto significant = persistence_.significant(1);
    std::set<Index> candidates(bars.begin(), bars.end());
    candidates.insert(significant.begin(),
                      significant.begin() + std::min(std::ssize(significant), kMostCompanions));
    std::map<Index, double> scales;
    for (const Index bar : bars) scales[bar] = detail::scale_within(persistence_, 1, bar, scale);
    if (!scale) scales = shared_scales(candidates);
    std::map<double, std::map<Index, std::vector<double>>> solved;
    for (Index loop = 0; loop < std::ssize(bars); ++loop) {
      const double own = map.scales[loop] = scales[bars[loop]];
      if (!solved.contains(own)) solved[own] = angles_at(own, candidates);
      const std::vector<double>& angles = solved[own][bars[loop]];
      for (Index v = 0; v < size_; ++v) map.angles(v, loop) = angles.empty() ? kNan : angles[v];
    }
    return map;
  }

 private:
  /// A bar takes the scale of a longer one, and so its graph, if that is within its middle half.
  [[nodiscard]] std::map<Index, double> shared_scales(const std::set<Index>& bars) const {
    std::map<Index, double> scales;
    for (const Index bar : bars) {
      const auto [birth, death] = persistence_.bars(1)[bar];
      const double middle = detail::scale_within(persistence_, 1, bar, std::nullopt);
      const double slack = std::isinf(death) ? 0 : (death - birth) / 4;
      const auto shared = std::ranges::find_if(
          scales, [&](const auto& other) { return std::abs(other.second - middle) < slack; });
      scales.emplace(bar, shared == scales.end() ? middle : shared->second);
    }
    return scales;
  }

  /// For each of the bars that is alive at `scale` and lifts.
  std::map<Index, std::vector<double>> angles_at(double scale, const std::set<Index>& candidates) {
    std::vector<Index> bars;
    std::vector<Chain> cocycles;
    for (const Index bar : candidates) {
      if (!detail::is_alive(persistence_.bars(1)[bar], scale)) continue;
      if (auto cocycle = lifter_.cocycle(bar, scale)) {
        bars.push_back(bar);
        cocycles.push_back(std::move(*cocycle));
      }
    }
    if (bars.empty()) return {};
    const SparseMatrix graph = graph_at(lifter_.problem().space, scale, monitor_);
    const std::vector<Index> components = detail::components_by_size(graph);
    const Matrix turns = smoothed(cocycles, graph, components);

    std::map<Index, std::vector<double>> angles;
    for (Index i = 0; i < std::ssize(bars); ++i) {
      const Index on_loop = persistence_.diagram(1).birth_simplices[2 * bars[i]];
      const Index component = components[std::ranges::find(rows_, on_loop) - rows_.begin()];
      const Index origin = std::ranges::find(components, component) - components.begin();
      std::vector<double>& column = angles[bars[i]];
      for (Index v = 0; v < size_; ++v) {
        const double angle = detail::angle_of_turns(turns(origin, i) - turns(v, i));
        column.push_back(components[v] == component ? angle : kNan);
      }
    }
    return angles;
  }

  /// For each cocycle z, or what separating them leaves of it, the p that makes z - d p least.
  Matrix smoothed(std::span<const Chain> cocycles, const SparseMatrix& graph,
                  std::span<const Index> components) {
    const Index count = std::ssize(cocycles);
    Matrix inflows(size_, count);
    for (Index i = 0; i < count; ++i) {
      const Chain& z = cocycles[i];
      for (Index edge = 0; edge < std::ssize(z.coefficients); ++edge) {
        inflows(z.simplices[2 * edge], i) -= static_cast<double>(z.coefficients[edge]);
        inflows(z.simplices[2 * edge + 1], i) += static_cast<double>(z.coefficients[edge]);
      }
    }
    Matrix turns(size_, count);
    monitor_.begin("smoothing the loops", 1);
    detail::solve_laplacian(graph, components, inflows.values(), count, turns.values(), monitor_);
    Matrix products(count, count);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < i + 1 && count > 1; ++j) {
        products(i, j) = products(j, i) =
            overlap(cocycles[i], cocycles[j], rows_) -
            sum_over(size_, monitor_, [&](Index v) { return inflows(v, i) * turns(v, j); });
      }
    }
    separate(products, turns, monitor_);
    return turns;
  }

  const Persistence& persistence_;
  Monitor& monitor_;
  detail::RipsLifter lifter_;
  Index size_;
  std::vector<Index> rows_;
};

/// Each landmark costs a pass over all rows, so of very many a random pool stands in for them.
std::vector<Index> choose_landmarks(const MetricSpace& space, Index count, Monitor& monitor) {
  const auto* cloud = std::get_if<PointCloud>(&space);
  const Index size = size_of(space);
  const Index most = cloud == nullptr || count < 1
                         ? size
                         : std::max(kPoolPerLandmark * count, kPoolNumbers / cloud->dimension());
  if (size <= most) return farthest_points(space, count, monitor).rows;
  std::vector<Index> pool = Random(0).permutation(size);
  pool.resize(most);
  std::ranges::sort(pool);
  std::vector<Index> rows = farthest_points(cloud->select(pool), count, monitor).rows;
  for (Index& row : rows) row = pool[row];
  return rows;
}

std::vector<Index> chosen_bars(const Persistence& persistence, const CircularOptions& options) {
  const Diagram& loops = persistence.diagram(1);
  const bool is_cut = std::isfinite(options.threshold);
  if (loops.bars.empty()) {
    reject("there is no loop to go around: the Rips filtration has no bar of degree 1.",
           is_cut ? " A higher threshold may close one." : " Look at the data with analyze.");
  }
  if (options.bars.empty() && loops.significant.empty()) {
    reject("no loop stands out from noise. To use the longest of the ", loops.bars.size(),
           " anyway, ask for bar 0.");
  }
  for (const Index bar : options.bars) {
    if (bar < 0 || bar >= std::ssize(loops.bars)) {
      reject("bar must be from 0 to ", loops.bars.size() - 1,
             ", the loops of these rows from the longest; got ", bar, ".");
    }
  }
  return options.bars.empty() ? loops.significant : options.bars;
}

}  // namespace

CircularCoordinates circular_coordinates(const MetricSpace& space, const CircularOptions& options) {
  if (options.field == 2) {
    reject("field must be an odd prime, such as 47, got 2: modulo 2 a loop has no direction.");
  }
  Monitor monitor(options.progress);
  RipsProblem problem{space, {}, 1, options.threshold, options.field};
  const bool is_sparse = std::holds_alternative<DistanceGraph>(space);
  if (options.landmarks && *options.landmarks < size_of(space) && !is_sparse) {
    problem.rows = choose_landmarks(space, *options.landmarks, monitor);
    problem.space = select_rows(space, problem.rows);
  }
  const Persistence persistence = solve_rips(std::move(problem), true, monitor);
  const std::vector<Index> bars = chosen_bars(persistence, options);

  CircularCoordinates result;
  result.map = LoopSmoother(persistence, monitor).map_of(bars, options.scale);
  for (Index loop = 0; loop < std::ssize(bars); ++loop) {
    const auto has_angle = [&](Index v) { return !std::isnan(result.map.angles(v, loop)); };
    if (std::ranges::none_of(counting(result.map.angles.rows()), has_angle)) {
      detail::reject_torsion(1, bars[loop]);
    }
    result.bars.push_back(persistence.bars(1)[bars[loop]]);
    result.significant.push_back(
        std::ranges::binary_search(persistence.significant(1), bars[loop]));
  }
  result.angles = detail::angles_of_rows(result.map, space, 0, monitor);
  return result;
}

Matrix loop_angles(const MetricSpace& space, std::span<const Index> rows,
                   const Persistence& persistence, std::span<const Index> bars, Monitor& monitor) {
  if (bars.empty()) return {size_of(space), 0};
  CircularMap map = LoopSmoother(persistence, monitor).map_of(bars, std::nullopt);
  for (Index& row : map.landmarks) {
    if (rows.empty()) break;
    if (row >= std::ssize(rows))
      reject("rows has ", rows.size(), " entries, but needs ", row + 1, ".");
    row = rows[row];
  }
  return detail::angles_of_rows(map, space, kNan, monitor);
}

}  // namespace cofacet
