#include "diagram/sinkhorn.hpp"

#include <algorithm>
#include <cmath>

#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace detail {
namespace {

constexpr double kDefaultShare = 0.01;  // Of the largest squared height.
constexpr double kLeastShare = 1e-8;
constexpr double kLeastEpsilon = 1e-280;
constexpr double kLongestBar = 1e140;

double tallest_of(const SplitDiagram& diagram) {
  double tallest = 0;
  for (const Bar bar : diagram.finite) tallest = std::max(tallest, squared_height(bar));
  return tallest;
}

double endless_cost(const SplitDiagram& a, const SplitDiagram& b) {
  double cost = 0;
  for (const double move : endless_moves(a, b)) cost += move * move;
  return cost;
}

/// A default epsilon follows the longest bar. The divergence has degree 2 in the bars and the root
/// of epsilon together, so Euler's identity gives its derivative by epsilon.
void add_through_epsilon(const SplitDiagram& a, const SplitDiagram& b, EntropicCost& cost) {
  if (a.finite.empty() && b.finite.empty()) return;
  const double origin = (a.finite.empty() ? b : a).finite[0].birth;
  double by_log_length = 2 * (cost.value - endless_cost(a, b));
  double longest = 0;
  Bar* slope_of_longest = nullptr;
  for (const auto& [bars, slopes] :
       {std::tie(a.finite, cost.gradient_a), std::tie(b.finite, cost.gradient_b)}) {
    for (Index i = 0; i < std::ssize(bars); ++i) {
      by_log_length -= (bars[i].birth - origin) * slopes[i].birth;
      by_log_length -= (bars[i].death - origin) * slopes[i].death;
      if (bars[i].death - bars[i].birth <= longest) continue;
      longest = bars[i].death - bars[i].birth;
      slope_of_longest = &slopes[i];
    }
  }
  if (slope_of_longest == nullptr || !std::isfinite(by_log_length)) return;
  slope_of_longest->birth -= by_log_length / longest;
  slope_of_longest->death += by_log_length / longest;
}

std::vector<Bar> gradient_by_row(Bars given, const SplitDiagram& own, const SplitDiagram& other,
                                 std::span<const Bar> slopes) {
  std::vector<Bar> gradient(given.size(), Bar{0, 0});
  const auto set_slope = [&](Index row, Bar slope) {
    gradient[row] = as_sublevel(slope, own.direction);
    if (std::isinf(given[row].death)) gradient[row].death = 0;
  };
  for (Index i = 0; i < std::ssize(slopes); ++i) set_slope(own.finite[i].row, slopes[i]);
  if (std::ranges::count(endless_moves(own, other), kInfinity) > 0) return gradient;
  for (Index i = 0; i < std::ssize(own.endless); ++i) {
    const Bar shift = difference(own.endless[i], other.endless[i]);
    set_slope(own.endless[i].row, {2 * shift.birth, 2 * shift.death});
  }
  return gradient;
}

}  // namespace

SinkhornDiagram::SinkhornDiagram(SplitDiagram diagram, double epsilon,
                                 const SinkhornOptions& options, Monitor& monitor)
    : split(std::move(diagram)) {
  split.sort(monitor);
  with_itself = entropic_cost(split.finite, split.finite, epsilon, options, monitor);
}

void check_options(const SinkhornOptions& options) {
  if (options.epsilon && !(*options.epsilon >= kLeastEpsilon && *options.epsilon < kInfinity)) {
    reject("epsilon must be positive and finite, at least ", kLeastEpsilon, ", got ",
           *options.epsilon,
           ". Leave it out for the default; for no smoothing, use the Wasserstein distance.");
  }
  if (!(options.tol >= 0)) reject("tol must be at least 0, got ", options.tol, ". Try 1e-5.");
  if (options.max_iter < 1) {
    reject("max_iter must be at least 1, got ", options.max_iter, ". Try 10000.");
  }
}

double choose_epsilon(std::span<const SplitDiagram> diagrams, const SinkhornOptions& options) {
  double tallest = 0;
  for (const SplitDiagram& diagram : diagrams) tallest = std::max(tallest, tallest_of(diagram));
  if (tallest > kLongestBar * kLongestBar) {
    reject("The Sinkhorn divergence squares the bars' lengths, and one is above ", kLongestBar,
           ". Scale the diagrams down.");
  }
  if (options.epsilon && *options.epsilon < kLeastShare * tallest) {
    reject("epsilon must be at least ", kLeastShare * tallest, " for bars this long, got ",
           *options.epsilon, ". For no smoothing, use the Wasserstein distance.");
  }
  return options.epsilon.value_or(std::max(kDefaultShare * tallest, kLeastEpsilon));
}

EntropicCost sinkhorn_between(const SinkhornDiagram& a, const SinkhornDiagram& b, double epsilon,
                              const SinkhornOptions& options, Monitor& monitor) {
  const bool swap = precedes(b.split, a.split);
  const bool same = !swap && !precedes(a.split, b.split);
  EntropicCost cost = same ? a.with_itself
                           : entropic_cost((swap ? b : a).split.finite, (swap ? a : b).split.finite,
                                           epsilon, options, monitor);
  if (swap) std::swap(cost.gradient_a, cost.gradient_b);
  const auto unbias = [&](const EntropicCost& own, std::vector<Bar>& slopes) {
    cost.converged = cost.converged && own.converged;
    for (Index i = 0; i < std::ssize(slopes); ++i) {
      slopes[i].birth -= (own.gradient_a[i].birth + own.gradient_b[i].birth) / 2;
      slopes[i].death -= (own.gradient_a[i].death + own.gradient_b[i].death) / 2;
      if (same) slopes[i] = {0, 0};
    }
  };
  unbias(a.with_itself, cost.gradient_a);
  unbias(b.with_itself, cost.gradient_b);
  const double bias = (a.with_itself.value + b.with_itself.value) / 2;
  cost.value = std::max(cost.value - bias, 0.0) + endless_cost(a.split, b.split);
  return cost;
}

}  // namespace detail

SinkhornDivergence sinkhorn(Bars a, Bars b, const SinkhornOptions& options) {
  detail::check_options(options);
  auto splits = detail::split_pair(a, b, options.infinite);
  const double epsilon = detail::choose_epsilon(splits, options);
  Monitor monitor(options.progress);
  monitor.begin("balancing the plan", 4);
  const detail::SinkhornDiagram first(std::move(splits[0]), epsilon, options, monitor);
  monitor.advance(1);
  const detail::SinkhornDiagram second(std::move(splits[1]), epsilon, options, monitor);
  monitor.advance(1);
  detail::EntropicCost cost = sinkhorn_between(first, second, epsilon, options, monitor);
  if (!options.epsilon) detail::add_through_epsilon(first.split, second.split, cost);
  return {cost.value, epsilon, cost.converged,
          detail::gradient_by_row(a, first.split, second.split, cost.gradient_a),
          detail::gradient_by_row(b, second.split, first.split, cost.gradient_b)};
}

}  // namespace cofacet
