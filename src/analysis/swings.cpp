#include "swings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <cofacet/linalg/pca.hpp>

namespace cofacet::detail {
namespace {

/// Means on arcs, unlike a sine wave, also follow a column that rises twice in a turn.
constexpr Index kFewestArcs = 4;
constexpr Index kMostArcs = 24;
constexpr Index kRowsPerArc = 8;
constexpr double kLeastShare = 0.5;
constexpr std::size_t kMostSwings = 10;

}  // namespace

std::vector<Swing> find_swings(MatrixView points, std::span<const Index> shown,
                               const Feature& loop) {
  if (loop.angles.empty()) return {};
  std::vector<Index> rows;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (loop.near[i] != 0 && !std::isnan(loop.angles[shown[i]])) rows.push_back(shown[i]);
  }
  const Index size = std::ssize(rows);
  if (size < 2 * kFewestArcs) return {};
  std::ranges::stable_sort(rows, {}, [&](Index row) { return loop.angles[row]; });
  const Index arcs = std::clamp(size / kRowsPerArc, kFewestArcs, kMostArcs);
  const Matrix near = take_rows(points, rows);
  const std::vector<double> means = column_means(near.view());
  const std::vector<double> spreads = column_spreads(near.view(), means);

  std::vector<Swing> swings;
  for (Index col = 0; col < near.cols(); ++col) {
    if (spreads[col] == 0) continue;
    Swing swing{.column = col, .low = means[col], .high = means[col]};
    double explained = 0;
    for (Index arc = 0; arc < arcs; ++arc) {
      const Index begin = arc * size / arcs;
      const Index end = (arc + 1) * size / arcs;
      const auto count = static_cast<double>(end - begin);
      double offset = 0;
      for (Index i = begin; i < end; ++i) offset += (near(i, col) - means[col]) / count;
      explained += count / static_cast<double>(size) * std::pow(offset / spreads[col], 2);
      if (means[col] + offset > swing.high) swing.peak = loop.angles[rows[(begin + end) / 2]];
      swing.high = std::max(swing.high, means[col] + offset);
      swing.low = std::min(swing.low, means[col] + offset);
    }
    // Less what so many arcs explain by chance.
    swing.share =
        1 - (1 - explained) * static_cast<double>(size - 1) / static_cast<double>(size - arcs);
    if (swing.share >= kLeastShare) swings.push_back(swing);
  }
  std::ranges::stable_sort(swings, std::greater(), &Swing::share);
  swings.resize(std::min(swings.size(), kMostSwings));
  return swings;
}

}  // namespace cofacet::detail
