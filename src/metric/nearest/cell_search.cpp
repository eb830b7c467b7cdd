#include "metric/nearest/cell_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <cofacet/core/quantile.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/core/threads.hpp>

#include "metric/nearest/cells.hpp"
#include "metric/norm.hpp"

namespace cofacet::detail {
namespace {

using kernels::Candidates;
using kernels::kPanel;

constexpr Index kPanelsPerScan = 8;
constexpr Index kQueriesPerScan = 32;
constexpr Index kTrials = 512;  // The queries on which recall is measured.
constexpr double kRecall = 0.97;

/// Queries visit their nearest cell, then a few more, and only then the rest: by that time their
/// bounds turn away nearly everything.
constexpr std::array<Index, 2> kEarlyCells = {1, 8};

struct Problem {
  const PointCloud& cloud;
  const Cells& cells;
  Coordinates queries;
  Index count;
};

/// One thread's searches. Queries that lie near each other go together, and share each pass over a
/// cell.
class Batch {
 public:
  Batch(const Problem& problem, Index size)
      : problem_(problem),
        cells_(problem.cells),
        crowded_(2 * problem.count + kPanel),
        lists_(size, std::min(crowded_ + kPanelsPerScan * kPanel, problem.cloud.size()),
               problem.queries.dimension),
        to_centres_(kQueriesPerScan, cells_.count(), problem.queries.dimension),
        errors_(size),
        reaches_(size),
        visits_((kEarlyCells.size() + 1) * cells_.count()) {}

  /// Looks into about `probes` cells for each query.
  void search(std::span<const Index> queries, Index probes, Monitor& monitor,
              const FoundNeighbors& found) {
    queries_ = queries;
    for (Index first = 0; first < std::ssize(queries); first += kQueriesPerScan) {
      plan_visits(first, std::min(kQueriesPerScan, std::ssize(queries) - first), probes);
    }
    for (Index turn = 0; turn < std::ssize(visits_); ++turn) {
      if (!visits_[turn].empty()) visit(turn % cells_.count(), visits_[turn], monitor);
      visits_[turn].clear();
    }
    for (Index i = 0; i < std::ssize(queries); ++i) {
      if (lists_[i].size > problem_.count) tighten(i);
      monitor.poll();  // The first touch of the result's pages can be slow.
      measure(i);
      found(queries[i], std::span(nearest_).first(std::min(problem_.count, lists_[i].size)));
    }
  }

 private:
  struct Visit {
    Vertex query;
    float gap;
  };

  void plan_visits(Index first, Index count, Index probes) {
    for (Index i = 0; i < count; ++i) {
      float* point = lists_.reset(first + i);
      errors_[first + i] = cells_.round(problem_.queries.row(queries_[first + i]), point);
      reaches_[first + i] = lists_[first + i].bound;
      std::copy_n(point, problem_.queries.dimension, to_centres_.reset(i));
    }
    cells_.gather_centres(to_centres_.first(count));
    const kernels::NeighborTable& table = *kernels::active().neighbors;
    for (Index i = 0; i < count; ++i) {
      Candidates& centres = to_centres_[i];
      centres.bound = table.bound_of(centres, probes);
      table.drop_beyond(centres);
      const float nearest = table.bound_of(centres, kEarlyCells[0]);
      const float near = table.bound_of(centres, kEarlyCells[1]);
      for (Index j = 0; j < centres.size; ++j) {
        const float value = centres.values[j];
        const Index round = Index{value > nearest} + Index{value > near};
        visits_[round * cells_.count() + centres.places[j]].push_back(
            {static_cast<Vertex>(first + i), cells_.gap(centres.places[j], value)});
      }
    }
  }

  void visit(Index cell, std::span<const Visit> visits, Monitor& monitor) {
    chosen_.clear();
    for (const auto [query, gap] : visits) {
      if (gap <= reaches_[query]) chosen_.push_back(&lists_[query]);
    }
    const Index end = cells_.first_panel(cell + 1);
    for (Index panel = cells_.first_panel(cell); panel < end && !chosen_.empty();
         panel += kPanelsPerScan) {
      cells_.gather_points(chosen_, panel, std::min(end, panel + kPanelsPerScan));
      for (Candidates* list : chosen_) {
        // A first bound comes as early as it can.
        const bool unbounded = list->size >= problem_.count && std::isinf(list->bound);
        if (list->size > crowded_ || unbounded) tighten(list - &lists_[0]);
      }
      monitor.poll();
    }
  }

  /// Drops the candidates that cannot be among the nearest, whatever floats have lost.
  void tighten(Index i) {
    const kernels::NeighborTable& table = *kernels::active().neighbors;
    Candidates& list = lists_[i];
    const float length = cells_.length_of(table.bound_of(list, problem_.count));
    reaches_[i] = std::min(reaches_[i], (length + 2 * errors_[i]) * (1 + 4 * cells_.precision()));
    list.bound = cells_.value_of(reaches_[i]);
    table.drop_beyond(list);
    if (list.size <= (problem_.count + crowded_) / 2) return;
    // Floats cannot tell these apart.
    measure(i);
    const Neighbor last = nearest_[problem_.count - 1];
    const Index size = std::exchange(list.size, 0);
    for (Index j = 0; j < size; ++j) {
      list.values[list.size] = list.values[j];
      list.places[list.size] = list.places[j];
      list.size += !(last < measured_[j]);
    }
  }

  /// Takes the true distances of a query's candidates, and sorts them into `nearest_`.
  void measure(Index i) {
    const Candidates& list = lists_[i];
    const PointCloud& cloud = problem_.cloud;
    const double* query = problem_.queries.row(queries_[i]);
    measured_.resize(list.size);
    words_.resize(list.size);
    points_.resize(list.size + kernels::kPointsAtOnce, query);
    reduced_.resize(points_.size());
    for (Index j = 0; j < list.size; ++j) {
      measured_[j].row = cells_.row_at(list.places[j]);
      points_[j] = cloud.coordinates(measured_[j].row);
      words_[j] = make_word(std::bit_cast<std::uint32_t>(list.values[j]), low_half(j));
    }
    kernels::active().neighbors->distances_to(cloud.norm(), query, points_.data(), list.size,
                                              cloud.dimension(), reduced_.data());
    const bool angles = measures_angles(cloud.metric());
    for (Index j = 0; j < list.size; ++j) {
      measured_[j].distance = cloud.expand(angles ? snap_right_angle(reduced_[j]) : reduced_[j]);
    }
    // The order of the floats costs no comparisons, and is nearly always right.
    sort_words(words_, scratch_);
    nearest_.resize(list.size);
    std::ranges::transform(words_, nearest_.begin(),
                           [&](std::uint64_t word) { return measured_[low_half(word)]; });
    if (!std::is_sorted(nearest_.begin(), nearest_.end())) {
      std::sort(nearest_.begin(), nearest_.end());
    }
  }

  const Problem& problem_;
  const Cells& cells_;
  Index crowded_;  // A list this long is tightened.
  std::span<const Index> queries_;
  CandidateLists lists_;
  CandidateLists to_centres_;
  std::vector<float> errors_;
  std::vector<float> reaches_;              // Each list's bound as a length.
  std::vector<std::vector<Visit>> visits_;  // For each round and cell.
  std::vector<Candidates*> chosen_;
  std::vector<const double*> points_;
  std::vector<double> reduced_;
  std::vector<Neighbor> measured_;
  std::vector<Neighbor> nearest_;
  Buffer<std::uint64_t> words_;
  Buffer<std::uint64_t> scratch_;
};

void search_all(const Problem& problem, std::span<const Index> queries, Index probes,
                Monitor& monitor, const FoundNeighbors& found) {
  const Index total = std::ssize(queries);
  const Index size = std::clamp<Index>(std::min(total / 16, 100'000 / problem.count), 32, 512);
  const int workers = get_threads();
  std::vector<std::unique_ptr<Batch>> batches(workers);
  monitor.begin("finding neighbours", total);
  parallel_for(ceil_div(total, size), workers, monitor, [&](Index task, int worker) {
    if (!batches[worker]) batches[worker] = std::make_unique<Batch>(problem, size);
    const auto part = queries.subspan(task * size, std::min(size, total - task * size));
    batches[worker]->search(part, probes, monitor, found);
    monitor.advance(std::ssize(part));
  });
}

/// How many of its nearest cells a query must visit for the recall that we promise.
Index probes_needed(const Problem& problem, std::uint64_t seed, Monitor& monitor) {
  const Cells& cells = problem.cells;
  // Not the rows that the centres were fitted to, which are easier.
  std::vector<Index> trials = Random(~seed).permutation(problem.queries.size);
  trials.resize(std::min(kTrials, problem.queries.size));
  std::ranges::sort(trials);
  std::vector<double> ranks(trials.size() * problem.count);
  search_all(problem, trials, cells.count(), monitor, [&](Index query, auto nearest) {
    CandidateLists centres(1, cells.count(), problem.queries.dimension);
    cells.round(problem.queries.row(query), centres.reset(0));
    cells.gather_centres(centres.first(1));
    const std::span values(centres[0].values, cells.count());
    double* rank =
        &ranks[(std::ranges::lower_bound(trials, query) - trials.begin()) * problem.count];
    for (const Neighbor& neighbor : nearest) {
      const float own = values[cells.homes()[neighbor.row]];
      *rank++ =
          static_cast<double>(std::ranges::count_if(values, [&](float v) { return v <= own; }));
    }
  });
  // The query itself is among them, and does not count.
  const double easy = 1 / static_cast<double>(problem.count);
  return static_cast<Index>(quantile(std::move(ranks), easy + (1 - easy) * kRecall));
}

std::vector<Index> in_order_of(std::span<const Vertex> cells, Monitor& monitor) {
  Buffer<std::uint64_t> words(cells.size());
  Buffer<std::uint64_t> scratch;
  for (Vertex i = 0; i < cells.size(); ++i) words[i] = make_word(cells[i], i);
  sort_words(words, scratch, monitor);
  std::vector<Index> order(words.size());
  std::ranges::transform(words, order.begin(), low_half);
  return order;
}

}  // namespace

bool search_cells(const PointCloud& cloud, const PointCloud& queries,
                  const NeighborGraphOptions& options, Monitor& monitor,
                  const FoundNeighbors& found) {
  const Cells cells(cloud, options.seed, monitor);
  Problem problem{
      cloud, cells, {queries.coordinates(0), queries.size(), cloud.dimension()}, options.count};
  std::vector<double> rescaled;  // Each Euclidean cloud has its own unit of coordinates.
  if (queries.expand(1) != cloud.expand(1)) {
    rescaled.assign(queries.points().begin(), queries.points().end());
    for (double& value : rescaled) value /= cloud.expand(1);
    problem.queries.values = rescaled.data();
  }
  std::vector<Vertex> homes(cells.homes().begin(), cells.homes().end());
  if (&queries != &cloud) {
    homes.resize(queries.size());
    std::ranges::transform(cells.nearest_centres(problem.queries, {}, monitor), homes.begin(),
                           &Cells::Nearest::cell);
  }
  std::vector<Index> order = in_order_of(homes, monitor);

  const bool exact = options.method == NeighborMethod::exact;
  const Index probes = exact ? cells.count() : probes_needed(problem, options.seed, monitor);
  std::vector<std::uint8_t> done(queries.size());
  search_all(problem, order, probes, monitor, [&](Index query, auto nearest) {
    done[query] = std::ssize(nearest) == options.count;
    if (done[query] != 0) found(query, nearest);
  });
  // The nearest cells of a query may hold too few points.
  std::erase_if(order, [&](Index query) { return done[query] != 0; });
  search_all(problem, order, cells.count(), monitor, found);
  return probes == cells.count();
}

}  // namespace cofacet::detail
