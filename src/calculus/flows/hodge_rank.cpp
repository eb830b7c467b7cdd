#include <cofacet/calculus/hodge_rank.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include <cofacet/complex/cell_lists.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/linalg/vectors.hpp>

#include "cycles.hpp"
#include "least_squares.hpp"

namespace cofacet {
namespace {

/// Of the largest margin. Smaller differences are errors of the solver.
constexpr double kNoise = 1e-8;
constexpr Index kItemsPerTask = 64;

/// Checked comparisons, scaled by powers of two so that no square overflows.
class Records {
 public:
  explicit Records(const Comparisons& given) : given_(given), size_(std::ssize(given.pairs) / 2) {
    check_sizes();
    double largest_margin = given.margins.empty() ? 1 : 0;
    double largest_weight = given.weights.empty() ? 1 : 0;
    for (Index row = 0; row < size_; ++row) {
      check_row(row);
      largest_weight = std::max(largest_weight, weight(row));
      if (weight(row) > 0) largest_margin = std::max(largest_margin, std::abs(margin(row)));
    }
    if (largest_weight == 0) reject("weights are all 0. Give some comparison a positive weight.");
    const auto unit = [](double largest) {
      return largest >= std::numeric_limits<double>::min() ? std::ldexp(1, std::ilogb(largest)) : 1;
    };
    margin_unit_ = unit(largest_margin);
    weight_unit_ = unit(largest_weight);
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index items() const { return given_.items; }
  [[nodiscard]] Index low(Index row) const { return std::min(first(row), second(row)); }
  [[nodiscard]] Index high(Index row) const { return std::max(first(row), second(row)); }
  /// Of the low item over the high one.
  [[nodiscard]] double margin(Index row) const {
    const double value = given_.margins.empty() ? 1 : given_.margins[row] / margin_unit_;
    return first(row) < second(row) ? value : -value;
  }
  [[nodiscard]] double weight(Index row) const {
    return given_.weights.empty() ? 1 : given_.weights[row] / weight_unit_;
  }
  [[nodiscard]] double margin_unit() const { return margin_unit_; }
  [[nodiscard]] double weight_unit() const { return weight_unit_; }

 private:
  [[nodiscard]] Index first(Index row) const { return given_.pairs[2 * row]; }
  [[nodiscard]] Index second(Index row) const { return given_.pairs[2 * row + 1]; }

  void check_sizes() const {
    if (size_ == 0 || given_.pairs.size() % 2 != 0) {
      reject("comparisons must hold at least one pair of items, got ", given_.pairs.size(),
             " items.");
    }
    for (const auto& [name, values] :
         {std::pair("margins", given_.margins), std::pair("weights", given_.weights)}) {
      if (!values.empty() && std::ssize(values) != size_) {
        reject(name, " must have a number for each of the ", size_, " comparisons, got ",
               values.size(), ".");
      }
    }
    if (std::max(size_, items()) >= Index{1} << 30) {
      reject("comparisons and items must number under 2^30, got ", size_, " and ", items(), ".");
    }
  }

  void check_row(Index row) const {
    if (low(row) < 0 || high(row) >= items()) {
      reject("comparison ", row, " has the items ", first(row), " and ", second(row),
             ", but they must be from 0 to ", items() - 1, ".");
    }
    if (first(row) == second(row)) {
      reject("comparison ", row, " compares an item with itself. Leave that row out.");
    }
    if (!std::isfinite(margin(row))) {
      reject("comparison ", row, " has the margin ", given_.margins[row],
             ". Leave out the rows without a finite one.");
    }
    if (!(weight(row) >= 0) || std::isinf(weight(row))) {
      reject("weights must be finite and >= 0, got ", weight(row), " for comparison ", row, ".");
    }
  }

  Comparisons given_;
  Index size_;
  double margin_unit_ = 1;
  double weight_unit_ = 1;
};

/// Merges repeats into the `pairs` and `margins` of the result, and returns their weights.
SparseMatrix merge_pairs(const Records& records, HodgeRank& result, Monitor& monitor) {
  const Index items = records.items();
  const CellLists rows = group_by(items + 1, records.size(), [&](Index row) {
    return records.weight(row) > 0 ? records.low(row) : items;
  });
  Buffer<std::uint64_t> words(rows.start(items));
  const auto words_of = [&](Index u) {
    return std::span(words).subspan(rows.start(u), rows[u].size());
  };
  SparseMatrix graph(items, items);
  parallel_ranges(items, kItemsPerTask, monitor, [&](Index begin, Index end) {
    Buffer<std::uint64_t> scratch;
    for (Index u = begin; u < end; ++u) {
      const auto own = words_of(u);
      std::ranges::transform(rows[u], own.begin(),
                             [&](Cell row) { return make_word(records.high(row), row); });
      if (!std::ranges::is_sorted(own)) sort_words(own, scratch);
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (i == 0 || high_half(own[i]) != high_half(own[i - 1])) ++graph.starts[u + 1];
      }
    }
  });
  graph.allocate_rows();
  result.pairs.resize(2 * graph.entries());
  result.margins.resize(graph.entries());
  parallel_ranges(items, kItemsPerTask, monitor, [&](Index begin, Index end) {
    for (Index u = begin, edge = graph.starts[begin]; u < end; ++u) {
      const auto own = words_of(u);
      for (auto word = own.begin(); word != own.end(); ++edge) {
        const Vertex v = high_half(*word);
        double weight = 0;
        double sum = 0;
        for (; word != own.end() && high_half(*word) == v; ++word) {
          weight += records.weight(low_half(*word));
          sum += records.weight(low_half(*word)) * records.margin(low_half(*word));
        }
        graph.columns[edge] = static_cast<SparseIndex>(v);
        graph.values[edge] = weight;
        result.pairs[2 * edge] = u;
        result.pairs[2 * edge + 1] = v;
        result.margins[edge] = sum / weight;
      }
    }
  });
  return graph;
}

SolveReport fit_scores(const SparseMatrix& graph, HodgeRank& result, Monitor& monitor) {
  std::vector<double> totals(graph.rows);
  for (Index u = 0; u < graph.rows; ++u) {
    double total = 0;
    for (Index edge = graph.starts[u]; edge < graph.starts[u + 1]; ++edge) {
      total += graph.values[edge] * result.margins[edge];
      totals[graph.columns[edge]] -= graph.values[edge] * result.margins[edge];
    }
    totals[u] += total;
  }
  result.scores.resize(graph.rows);
  monitor.begin("fitting the scores", 1);
  const SolveReport report =
      detail::solve_laplacian(graph, result.components, totals, 1, result.scores, monitor);
  result.residuals.resize(graph.entries());
  for_each_index(graph.entries(), monitor, [&](Index edge) {
    const double gap = result.scores[result.pairs[2 * edge]] - result.scores[graph.columns[edge]];
    result.residuals[edge] = result.margins[edge] - gap;
  });
  return report;
}

SolveReport split_shares(const SparseMatrix& graph, HodgeRank& result, Monitor& monitor) {
  const auto energy = [&](const auto& flow) {
    return sum_over(graph.entries(), monitor,
                    [&](Index edge) { return graph.values[edge] * flow(edge) * flow(edge); });
  };
  const double explained = energy([&](Index i) { return result.margins[i] - result.residuals[i]; });
  if (energy([&](Index i) { return result.residuals[i]; }) <= kNoise * kNoise * explained) {
    result.global_parts.assign(graph.entries(), 0);
    return {};
  }
  result.global_parts = result.residuals;
  const SolveReport report = detail::keep_harmonic_part(graph, result.global_parts, monitor);
  const double global = energy([&](Index i) { return result.global_parts[i]; });
  const double local =
      energy([&](Index i) { return result.residuals[i] - result.global_parts[i]; });
  const double total = explained + local + global;
  result.consistent = explained / total;
  result.locally_cyclic = local / total;
  result.globally_cyclic = global / total;
  return report;
}

/// Scores that differ only by the errors of the solver are ties, and keep the items' order.
std::vector<Index> rank_items(const HodgeRank& result) {
  std::vector<std::tuple<Index, double, Index>> keys;
  keys.reserve(result.scores.size());
  for (Index item = 0; item < std::ssize(result.scores); ++item) {
    keys.emplace_back(result.components[item], std::round(-result.scores[item] / kNoise), item);
  }
  std::ranges::sort(keys);
  std::vector<Index> ranking(keys.size());
  std::ranges::transform(keys, ranking.begin(), [](const auto& key) { return std::get<2>(key); });
  return ranking;
}

std::vector<Index> worst_pairs(const SparseMatrix& graph, const HodgeRank& result, Index count) {
  std::vector<std::pair<double, Index>> heap;  // The least bad is on top.
  for (Index edge = 0; edge < graph.entries() && count > 0; ++edge) {
    const double residual = result.residuals[edge];
    const std::pair entry(-graph.values[edge] * residual * residual, edge);
    if (std::ssize(heap) == count && entry > heap.front()) continue;
    if (std::abs(residual) <= kNoise) continue;
    if (std::ssize(heap) == count) {
      std::ranges::pop_heap(heap);
      heap.pop_back();
    }
    heap.push_back(entry);
    std::ranges::push_heap(heap);
  }
  std::ranges::sort(heap);
  std::vector<Index> pairs(heap.size());
  std::ranges::transform(heap, pairs.begin(), &std::pair<double, Index>::second);
  return pairs;
}

void rescale(std::span<double> values, double unit, Monitor& monitor) {
  if (unit != 1) for_each_index(std::ssize(values), monitor, [&](Index i) { values[i] *= unit; });
}

}  // namespace

HodgeRank hodge_rank(const Comparisons& comparisons, const HodgeRankOptions& options) {
  if (options.n_worst < 0) reject("n_worst must be >= 0, got ", options.n_worst, ".");
  const Records records(comparisons);
  Monitor monitor(options.progress);
  HodgeRank result;
  SparseMatrix graph = merge_pairs(records, result, monitor);
  result.components = detail::components_by_size(graph);
  SolveReport report = fit_scores(graph, result, monitor);
  report.include(split_shares(graph, result, monitor));
  result.residual = report.residual;
  result.ranking = rank_items(result);
  result.worst_pairs = worst_pairs(graph, result, options.n_worst);
  if (result.locally_cyclic > 0) {
    detail::find_worst_triangles(graph, options.n_worst, kNoise, result, monitor);
  }
  result.weights = std::move(graph.values);
  rescale(result.weights, records.weight_unit(), monitor);
  for (const auto values : std::initializer_list<std::span<double>>{result.scores,
                                                                    result.margins,
                                                                    result.residuals,
                                                                    result.global_parts,
                                                                    result.curls,
                                                                    {&result.curl_bound, 1}}) {
    rescale(values, records.margin_unit(), monitor);
  }
  return result;
}

}  // namespace cofacet
