#include <algorithm>
#include <atomic>
#include <variant>

#include <cofacet/calculus/cochain.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/forest/interleaving.hpp>

#include "forest/interleaving/tolerance.hpp"

namespace cofacet {

using detail::apart;
using detail::kNever;

double largest_shift(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size()) {
    reject("a and b must have values for the same cells, got ", a.size(), " and ", b.size(), ".");
  }
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, apart(a[i], b[i]));
  return largest;
}

double largest_shift(const Complex& a, const Filtration& a_values, const Complex& b,
                     const Filtration& b_values) {
  if (CochainType{a} != CochainType{b}) return kNever;
  double largest = 0;
  for (int k = 0; k <= a.dim(); ++k) {
    largest = std::max(largest, largest_shift(a_values.at(k), b_values.at(k)));
  }
  return largest;
}

double largest_shift(const MetricSpace& a, const MetricSpace& b, double threshold,
                     Monitor& monitor) {
  const Index rows = size_of(a);
  if (size_of(b) != rows) return kNever;
  const auto* a_graph = std::get_if<DistanceGraph>(&a);
  const auto* b_graph = std::get_if<DistanceGraph>(&b);
  std::vector<double> shifts(rows);
  std::atomic<bool> is_infinite = false;
  parallel_ranges(rows, 16, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end && !is_infinite; ++row) {
      const auto include = [&](Index other) {
        const auto entry = [&](const MetricSpace& space) {
          const double length = distance_in(space, row, other);
          return length <= threshold ? length : kNever;
        };
        shifts[row] = std::max(shifts[row], apart(entry(a), entry(b)));
      };
      if (a_graph != nullptr && b_graph != nullptr) {
        std::ranges::for_each(a_graph->neighbours(row), include);
        std::ranges::for_each(b_graph->neighbours(row), include);
      } else {
        for (Index other = 0; other < row; ++other) include(other);
      }
      if (shifts[row] == kNever) is_infinite = true;
    }
  });
  return rows == 0 ? 0 : std::ranges::max(shifts);
}

}  // namespace cofacet
