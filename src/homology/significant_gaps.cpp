#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include <cofacet/core/quantile.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/homology/significance.hpp>

namespace cofacet {
namespace {

/// The edges between two pieces that are over twice the scale at which either holds together.
std::vector<bool> wide_bridges(std::span<const WeightedEdge> forest, std::span<const Index> weights,
                               Index least) {
  struct Piece {
    Index rows = 0;
    Index vertices = 1;
    double total = 0;  // Of its edges, bridges aside.
    double core = 0;   // The longest edge that formed it or joined two pieces, bridges aside.
    [[nodiscard]] double scale() const {
      return std::max(core, total / static_cast<double>(vertices));
    }
  };
  std::vector<Piece> pieces(weights.size());
  for (std::size_t v = 0; v < weights.size(); ++v) pieces[v].rows = weights[v];
  UnionFind sets(std::ssize(weights));
  std::vector<bool> bridges;
  for (const auto& [u, v, length] : forest) {
    const Piece a = pieces[sets.find(u)];
    const Piece b = pieces[sets.find(v)];
    const bool both = a.rows >= least && b.rows >= least;
    const bool neither = a.rows < least && b.rows < least;
    const bool wide = both && length > 2 * std::max(a.scale(), b.scale());
    bridges.push_back(wide);
    double core = both ? std::max(a.core, b.core) : (a.rows > b.rows ? a : b).core;
    if (neither || (both && !wide)) core = length;
    sets.join(u, v);
    pieces[sets.find(u)] = {a.rows + b.rows, a.vertices + b.vertices,
                            a.total + b.total + (wide ? 0 : length), core};
  }
  return bridges;
}

/// The longest edge that chance would leave among `rows` rows spaced like these. It extends the
/// step from the median to the 90th percentile as an exponential tail, which is that of the gaps
/// along a curve. In more dimensions the tail is lighter, so an edge also passes if it is past a
/// Weibull tail through the same two points, and far longer than all but the strays.
double chance_length(const std::vector<double>& lengths, Index rows) {
  constexpr double kChanceOfFalseGap = 0.005;
  constexpr double kClearOfAll = 1.5;
  const double median = quantile(lengths, 0.5);
  const double high = quantile(lengths, 0.9);
  // The hazards, minus the log of the chance to be longer, at those two and at the length sought.
  constexpr double kAtMedian = std::numbers::ln2;
  constexpr double kAtHigh = std::numbers::ln10;
  const double sought = std::log(static_cast<double>(rows) / kChanceOfFalseGap);
  const double exponential = high + (high - median) * (sought - kAtHigh) / (kAtHigh - kAtMedian);
  if (median == 0) return exponential;
  const double weibull =
      high * std::pow(high / median, std::log(sought / kAtHigh) / std::log(kAtHigh / kAtMedian));
  return std::min(exponential, std::max(weibull, kClearOfAll * quantile(lengths, 0.99)));
}

}  // namespace

Index smallest_piece(Index rows) { return std::max<Index>(5, ceil_div(rows, 100)); }

std::vector<bool> significant_gaps(std::span<const WeightedEdge> forest,
                                   std::span<const Index> weights, double explained) {
  const Index rows = std::reduce(weights.begin(), weights.end());
  std::vector<bool> gaps = wide_bridges(forest, weights, smallest_piece(rows));
  if (std::find(gaps.begin(), gaps.end(), true) == gaps.end()) return gaps;

  // A gap is longer than chance makes an edge of the whole forest,
  std::vector<double> others;
  for (std::size_t i = 0; i < forest.size(); ++i) {
    if (!gaps[i]) others.push_back(forest[i].length);
  }
  explained = std::max(explained, chance_length(others, rows));
  UnionFind sides(std::ssize(weights));
  for (std::size_t i = 0; i < forest.size(); ++i) {
    gaps[i] = gaps[i] && forest[i].length > explained;
    if (!gaps[i]) sides.join(forest[i].u, forest[i].v);
  }

  // and of either side.
  std::map<Vertex, std::vector<double>> lengths;
  for (std::size_t i = 0; i < forest.size(); ++i) {
    if (!gaps[i]) lengths[sides.find(forest[i].u)].push_back(forest[i].length);
  }
  for (std::size_t i = 0; i < forest.size(); ++i) {
    for (const Vertex end : {forest[i].u, forest[i].v}) {
      gaps[i] = gaps[i] && forest[i].length > chance_length(lengths[sides.find(end)], rows);
    }
  }
  return gaps;
}

}  // namespace cofacet
