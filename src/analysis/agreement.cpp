#include <algorithm>
#include <map>
#include <utility>

#include <cofacet/analysis/clusters.hpp>
#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {

double pairs_among(double count) { return count * (count - 1) / 2; }

}  // namespace

Agreement agreement(std::span<const Index> labels, Index clusters, std::span<const Index> values) {
  if (labels.size() != values.size() || clusters < 0 ||
      std::ranges::any_of(labels, [&](Index label) { return label >= clusters; })) {
    reject("agreement: each of the ", labels.size(), " rows needs a value, and a label below ",
           clusters, ".");
  }
  std::map<std::pair<Index, Index>, double> both;
  std::map<Index, double> with_value;
  std::vector<double> sizes(clusters);
  double rows = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0 || values[row] < 0) continue;
    ++both[{labels[row], values[row]}];
    ++with_value[values[row]];
    ++sizes[labels[row]];
    ++rows;
  }

  Agreement result{.values = std::vector<Index>(clusters, -1),
                   .shares = std::vector<double>(clusters)};
  double shared = 0;
  for (const auto& [cell, count] : both) {
    const auto [cluster, value] = cell;
    shared += pairs_among(count);
    if (count / sizes[cluster] <= result.shares[cluster]) continue;
    result.shares[cluster] = count / sizes[cluster];
    result.values[cluster] = value;
  }
  double in_clusters = 0;
  double in_values = 0;
  for (const double size : sizes) in_clusters += pairs_among(size);
  for (const auto& [value, count] : with_value) in_values += pairs_among(count);
  const double by_chance = in_clusters * in_values / std::max(pairs_among(rows), 1.0);
  const double room = (in_clusters + in_values) / 2 - by_chance;
  result.index = room > 0 ? (shared - by_chance) / room : 0;
  return result;
}

}  // namespace cofacet
