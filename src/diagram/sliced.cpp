#include "diagram/sliced.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/polled.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/bar_sums.hpp>

namespace cofacet {
namespace detail {
namespace {

using kernels::kSlices;
using Slices = std::array<double, kSlices>;
constexpr Index kMostDirections = 1'000'000;
constexpr Index kBarsForThreads = 512;

/// kSlices directions, at half length so that no projection overflows; zero past the last one.
struct Batch {
  Batch(Index batch, Index directions) {
    for (Index k = 0; k < std::min(kSlices, directions - batch * kSlices); ++k) {
      const double turn =
          static_cast<double>(batch * kSlices + k) / static_cast<double>(directions);
      x[k] = std::sin(std::numbers::pi * turn) / 2;
      y[k] = -std::cos(std::numbers::pi * turn) / 2;
    }
  }
  Slices x{};
  Slices y{};
};

void project(const SplitDiagram& diagram, const Batch batch, double* table) {
  double* row = table;
  for (const Bar bar : diagram.finite) {
    for (Index k = 0; k < kSlices; ++k) *row++ = bar.birth * batch.x[k] + bar.death * batch.y[k];
  }
  kernels::active().bar_sums->sort_slices(table, std::ssize(diagram.finite));
}

/// Sorts the projections of `own` and of the points on the diagonal that lie nearest to `other`.
void join(const SlicedDiagram& own, const SlicedDiagram& other, Index number, const Batch& batch,
          double* table, Monitor& monitor) {
  // Along each direction, one of these is zero: the middles must come in falling order.
  Slices forward{};
  Slices backward{};
  for (Index k = 0; k < kSlices; ++k) {
    forward[k] = std::min(batch.x[k] + batch.y[k], 0.0);
    backward[k] = std::max(batch.x[k] + batch.y[k], 0.0);
  }
  const Index count = std::ssize(other.middles);
  double* row = table;
  for (Index i = 0; i < count; ++i) {
    const double rising = other.middles[i];
    const double falling = other.middles[count - 1 - i];
    for (Index k = 0; k < kSlices; ++k) *row++ = rising * forward[k] + falling * backward[k];
  }
  const Index size = std::ssize(own.middles) * kSlices;
  if (own.projections.empty()) {
    monitor.poll();
    project(own.split, batch, row);
    monitor.poll();
  } else {
    std::copy_n(&own.projections[number * size], size, row);
  }
  kernels::active().bar_sums->merge_slices(table, count + std::ssize(own.middles));
}

}  // namespace

SlicedDiagram::SlicedDiagram(SplitDiagram diagram, Monitor& monitor)
    : split(std::move(diagram)), middles(split.finite.size()) {
  std::ranges::transform(split.finite, middles.begin(),
                         [](Bar bar) { return bar.birth / 2 + bar.death / 2; });
  Polled less(monitor, std::less<double>());
  std::ranges::sort(middles, std::ref(less));
}

void SlicedDiagram::keep_projections(Index directions, Monitor& monitor) {
  const Index size = std::ssize(middles) * kSlices;
  projections.resize(ceil_div(directions, kSlices) * size);
  for (Index number = 0; number * size < std::ssize(projections); ++number) {
    monitor.poll();
    project(split, Batch(number, directions), &projections[number * size]);
  }
}

void check_options(const SlicedWassersteinOptions& options) {
  if (options.directions < 1 || options.directions > kMostDirections) {
    reject("directions must be from 1 to ", kMostDirections, ", got ", options.directions,
           ". About 50 are usually enough.");
  }
}

double sliced_between(const SlicedDiagram& a, const SlicedDiagram& b, Index directions,
                      Monitor& monitor) {
  const std::vector<double> moves = endless_moves(a.split, b.split);
  const double endless = std::accumulate(moves.begin(), moves.end(), 0.0);
  if (endless == kInfinity) return endless;
  const Index bars = std::ssize(a.middles) + std::ssize(b.middles);
  const Index size = bars * kSlices;
  std::vector<double> costs(ceil_div(directions, kSlices));
  std::vector<Buffer<double>> scratch(bars < kBarsForThreads ? 1 : get_threads());
  const auto workers = static_cast<int>(scratch.size());
  parallel_for(std::ssize(costs), workers, monitor, [&](Index number, int worker) {
    scratch[worker].resize(2 * size);
    double* tables = scratch[worker].data();
    const Batch batch(number, directions);
    join(a, b, number, batch, tables, monitor);
    join(b, a, number, batch, tables + size, monitor);
    Slices totals{};
    for (Index i = 0; i < size; i += kSlices) {
      for (Index k = 0; k < kSlices; ++k)
        totals[k] += std::abs(tables[i + k] - tables[size + i + k]);
    }
    for (const double total : totals) costs[number] += total / static_cast<double>(directions) * 2;
  });
  return std::accumulate(costs.begin(), costs.end(), endless);
}

}  // namespace detail

double sliced_wasserstein(Bars a, Bars b, const SlicedWassersteinOptions& options) {
  detail::check_options(options);
  auto [split_a, split_b] = detail::split_pair(a, b, options.infinite);
  Monitor monitor(options.progress);
  monitor.begin("sorting projections", 1);
  return sliced_between(detail::SlicedDiagram(std::move(split_a), monitor),
                        detail::SlicedDiagram(std::move(split_b), monitor), options.directions,
                        monitor);
}

}  // namespace cofacet
