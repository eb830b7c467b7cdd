#include "survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/homology/rips.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kHighestDegree = 8;
constexpr int kShuffles = 3;
/// A finding is this many times as long as the bars of shuffled data.
constexpr double kMargin = 1.25;
/// For comparing distances that are equal but for rounding.
constexpr double kSlack = 1 + 1e-9;

/// The most rows for a degree; up to `whole` rows are all used, and of more, `landmarks`.
struct RowLimit {
  Index whole;
  Index landmarks;
};

/// Each keeps one computation on the hardest points measured within about a second of one core.
/// Distances need not come from points, and can be far harder above degree 1.
RowLimit row_limit(int degree, const PointCloud* cloud) {
  if (degree <= 1) return {.whole = 5000, .landmarks = 2000};
  if (degree == 2 && cloud != nullptr) {
    if (cloud->dimension() <= 10) return {.whole = 2000, .landmarks = 1000};
    return {.whole = 800, .landmarks = 600};
  }
  const Index rows = std::max((cloud != nullptr ? 2000 : 1000) >> degree, 50);
  return {.whole = rows, .landmarks = rows};
}

MetricSpace space_of(const MetricSpace& space, const Sample& sample) {
  const bool is_whole =
      std::ssize(sample.rows) == size_of(space) && std::ranges::is_sorted(sample.rows);
  return is_whole ? space : select_rows(space, sample.rows);
}

double length(const Bar& bar) { return bar.death - bar.birth; }

/// The highest degree of the stage that has a finding, or 0.
int top_finding(const Survey& survey, const Stage& stage) {
  for (int degree = stage.last_degree; degree >= stage.first_degree; --degree) {
    if (!survey.searches[degree].significant.empty()) return degree;
  }
  return 0;
}

template <class Predicate>
void withdraw(Search& search, const Predicate& is_explained) {
  search.discounted += static_cast<Index>(
      std::erase_if(search.significant, [&](Index bar) { return is_explained(search.bars[bar]); }));
}

void compare(Search& search, std::span<const Bar> shuffled, bool has_pieces) {
  if (search.significant.empty()) return;
  // Shuffling turns separate pieces into a grid of them. Its holes open only at the scale of the
  // gaps, and say nothing about findings that are over by then.
  double horizon = has_pieces ? 0 : std::numeric_limits<double>::infinity();
  for (const Index bar : search.significant) horizon = std::max(horizon, search.bars[bar].death);
  const auto rival = std::ranges::find_if(shuffled, [&](Bar bar) { return bar.birth < horizon; });
  const double longest =
      std::max(search.shuffled_length.value_or(0), rival == shuffled.end() ? 0 : length(*rival));
  search.shuffled_length = longest;
  withdraw(search, [&](const Bar& bar) { return length(bar) <= kMargin * longest; });
}

/// The smallest positive distance, which for hop counts and the like is their step.
double smallest_distance(std::span<const Bar> merges) {
  return std::isinf(merges.back().death) ? 0 : merges.back().death;
}

}  // namespace

std::vector<Stage> plan_stages(const MetricSpace& space, const AnalysisOptions& options) {
  const auto* cloud = std::get_if<PointCloud>(&space);
  const bool is_sparse = std::holds_alternative<DistanceGraph>(space);
  const bool is_flat = cloud != nullptr && cloud->dimension() < 3;
  const Index max_dim = options.max_dim.value_or(is_sparse || is_flat ? 1 : 2);
  if (max_dim < 0 || max_dim > kHighestDegree) {
    reject("analyze: max_dim must be from 0 to ", kHighestDegree, ", got ", max_dim,
           ". 1 looks for loops, and 2 also for voids.");
  }
  if (options.landmarks && *options.landmarks < 1) {
    reject("analyze: landmarks must be at least 1, got ", *options.landmarks, ".");
  }
  if (options.landmarks && is_sparse) {
    reject("analyze: landmarks needs points or dense distances. Sparse ones are used whole.");
  }

  const Index size = size_of(space);
  std::vector<Stage> stages;
  for (int degree = 0; degree <= max_dim; ++degree) {
    const RowLimit rule = row_limit(degree, cloud);
    const Index by_rule = is_sparse || size <= rule.whole ? size : rule.landmarks;
    const Index limit = std::min(size, options.landmarks.value_or(by_rule));
    if (!stages.empty() && stages.back().limit == limit) {
      stages.back().last_degree = degree;
    } else {
      stages.push_back({.first_degree = degree, .last_degree = degree, .limit = limit});
    }
  }
  return stages;
}

Index Survey::count_holes() const {
  Index count = 0;
  for (const Search& search : std::span(searches).subspan(1))
    count += std::ssize(search.significant);
  return count;
}

Survey survey(const MetricSpace& space, std::span<const Stage> stages, double rounding_step,
              Random random, Monitor& monitor) {
  Survey result;
  for (const Stage& stage : stages) {
    Sample sample = draw_sample(space, stage.limit, random, monitor, stage.trims);
    const MetricSpace sampled = space_of(space, sample);
    if (stage.first_degree == 0) {
      result.split = split_sample(sampled, sample, rounding_step, monitor);
    }
    Persistence persistence =
        rips(sampled, {.max_dim = stage.last_degree, .keep_state = true}, monitor);
    const double step = std::holds_alternative<PointCloud>(space)
                            ? rounding_step
                            : smallest_distance(persistence.bars(0));
    for (int degree = stage.first_degree; degree <= stage.last_degree; ++degree) {
      const Diagram& diagram = persistence.diagram(degree);
      Search& search = result.searches.emplace_back();
      search.bars = diagram.bars;
      search.significant =
          degree == 0 ? bars_of_pieces(result.split, diagram.bars) : diagram.significant;
      search.points = std::ssize(sample.rows);
      // A hole between one step and two is a mesh of the grid that rounding lays over the data.
      withdraw(search, [&](const Bar& bar) {
        return degree > 0 && bar.birth * kSlack >= step && bar.death <= 2 * step * kSlack;
      });
    }
    result.stages.push_back({stage, std::move(sample), std::move(persistence)});
  }
  return result;
}

void discount(Survey& survey, const std::function<MetricSpace()>& shuffled, Random random,
              Monitor& monitor) {
  for (int round = 0; round < kShuffles && survey.has_holes(); ++round) {
    const MetricSpace space = shuffled();
    for (const StageResult& result : survey.stages) {
      const Stage& stage = result.stage;
      const int top = top_finding(survey, stage);
      if (top == 0) continue;
      const Sample sample = draw_sample(space, stage.limit, random, monitor, stage.trims);
      const Persistence persistence = rips(space_of(space, sample), {.max_dim = top}, monitor);
      for (int degree = std::max(stage.first_degree, 1); degree <= top; ++degree) {
        compare(survey.searches[degree], persistence.bars(degree), survey.split.count > 1);
      }
    }
  }
}

}  // namespace cofacet::detail
