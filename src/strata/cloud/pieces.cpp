#include "strata/cloud/pieces.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <set>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/quantile.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/core/union_find.hpp>

namespace cofacet::detail {
namespace {

// Distances, in radii.
constexpr double kRetestRadius = 1.5;
constexpr double kRegularStep = 0.75;  // Also the width of the guard band around singular strata.
constexpr double kTouching = 1.5;
constexpr double kLeftoverReach = 2;

constexpr double kFirmShare = 0.6;
constexpr int kMostJoiners = 8;  // Each thread that joins points keeps sets of its own.
constexpr Neighbor kNobody = {std::numeric_limits<double>::infinity(), -1};

using Ball = std::span<const Neighbor>;

/// The commonest value over the rows, the least of equals, leaving out negative ones; else 0.
template <class Value>
int commonest(std::span<const Index> rows, const Value& value) {
  std::map<int, Index> counts = {{0, 0}};
  for (const Index row : rows) {
    if (const int found = value(row); found >= 0) ++counts[found];
  }
  return std::ranges::max_element(counts, {}, [](const auto& item) { return item.second; })->first;
}

class Assembly {
 public:
  Assembly(const LocalTest& test, const Shell& shell, const LocalTestRunner& runner,
           Monitor& monitor)
      : test_(test),
        shell_(shell),
        runner_(runner),
        monitor_(monitor),
        size_(test.search().size()) {}

  Pieces run(Index neighbors) && {
    const std::vector<Index> all = rows_where([](Index /*row*/) { return true; });
    monitor_.begin("testing each point", size_);
    found_.signatures = signatures(all, shell_, Counting::all);
    const std::vector<int>& counts = found_.signatures.neighbors;
    found_.neighbors = neighbors > 0
                           ? neighbors
                           : static_cast<Index>(quantile({counts.begin(), counts.end()}, 0.5));
    for (const Index row : all) found_.local_dims.push_back(found_.signatures.dimension(row));
    if (!shell_.inner) retest_doubtful();

    found_.labels.assign(size_, -1);
    add_singular_and_boundary();
    add_regular();
    attach_leftovers();
    return std::move(found_);
  }

 private:
  [[nodiscard]] PointKind kind(Index row) const { return found_.signatures.kinds[row]; }
  [[nodiscard]] bool regular(Index row) const { return kind(row) == PointKind::regular; }

  template <class Test>
  [[nodiscard]] std::vector<Index> rows_where(const Test& test) const {
    std::vector<Index> rows;
    for (Index row = 0; row < size_; ++row) {
      if (test(row)) rows.push_back(row);
    }
    return rows;
  }

  Signatures signatures(std::span<const Index> rows, const Shell& shell, Counting counting) {
    if (!runner_ || rows.empty()) return test_.run(rows, shell, monitor_, counting);
    Signatures found = runner_(test_, rows, shell, counting);
    if (found.kinds.size() != rows.size() || found.neighbors.size() != rows.size() ||
        found.degrees != test_.degrees(shell) || found.bars.size() != rows.size() * found.degrees) {
      reject("run_tests must return a signature for each of the ", rows.size(), " rows.");
    }
    return found;
  }

  void each_ball(std::span<const Index> rows, double radii, int workers,
                 const NeighborSearch::Visit& visit) {
    monitor_.begin("joining the points", std::ssize(rows));
    test_.search().for_each_ball(rows, radii * shell_.radius, workers, monitor_, visit);
  }

  /// Gaps in the sample vanish at a larger radius, and true singularities stay.
  void retest_doubtful() {
    std::vector<int> dims(size_);
    for (Index row = 0; row < size_; ++row) dims[row] = regular(row) ? found_.local_dims[row] : 0;
    const std::vector<Index> regulars = rows_where([&](Index row) { return regular(row); });
    std::vector<std::uint8_t> agreed(size_);
    each_ball(regulars, 1, get_threads(), [&](Index i, Ball ball, int /*worker*/) {
      const auto alike = std::ranges::count(ball, dims[regulars[i]],
                                            [&](const Neighbor& other) { return dims[other.row]; });
      agreed[regulars[i]] = 2 * alike >= std::ssize(ball);
    });
    const std::vector<Index> doubtful = rows_where([&](Index row) { return agreed[row] == 0; });
    monitor_.begin("testing again", std::ssize(doubtful));
    const double radius =
        std::min(kRetestRadius * shell_.radius, std::numeric_limits<double>::max());
    const Signatures again = signatures(doubtful, {radius}, Counting::until_singular);
    stays_singular_.resize(size_);
    for (Index i = 0; i < std::ssize(doubtful); ++i) {
      const Index row = doubtful[i];
      stays_singular_[row] = again.kinds[i] == PointKind::singular;
      if (again.kinds[i] != PointKind::regular) continue;
      found_.signatures.kinds[row] = PointKind::regular;
      found_.local_dims[row] = again.dimension(i);
      std::ranges::copy(again.of(i), &found_.signatures.bars[row * again.degrees]);
    }
  }

  /// The components of at least `fewest` rows, where rows of one group join within `radii`.
  /// Group 0 is left out.
  std::vector<std::vector<Index>> components(std::span<const int> groups, double radii,
                                             Index fewest) {
    const std::vector<Index> rows = rows_where([&](Index row) { return groups[row] != 0; });
    const int workers = std::min(get_threads(), kMostJoiners);
    std::vector<UnionFind> sets(workers, UnionFind(size_));
    each_ball(rows, radii, workers, [&](Index i, Ball ball, int worker) {
      const Index row = rows[i];
      UnionFind& own = sets[worker];
      Vertex first = own.find(row);
      for (const Neighbor& other : ball) {
        if (groups[other.row] != groups[row] || own.find(other.row) == first) continue;
        own.join(first, other.row);
        first = own.find(first);
      }
    });
    for (UnionFind& other : std::span(sets).subspan(1)) {
      for (const Index row : rows) sets[0].join(row, other.find(row));
    }
    std::vector<Vertex> places(size_);
    std::vector<std::vector<Index>> members;
    for (const Index row : rows) {
      const Vertex first = sets[0].find(row);
      if (first == row) {
        places[row] = members.size();
        members.emplace_back();
      }
      members[places[first]].push_back(row);
    }
    std::erase_if(members, [&](const auto& component) { return std::ssize(component) < fewest; });
    return members;
  }

  void add_stratum(std::vector<Index> core, int dimension) {
    for (const Index row : core) found_.labels[row] = std::ssize(found_.strata);
    found_.strata.push_back({kind(core[0]), dimension, 0, {}});
    found_.cores.push_back(std::move(core));
  }

  /// Where a sample thins out, its scattered points also test as singular. A true junction stays
  /// so at a larger radius, and is not sparse.
  [[nodiscard]] bool is_junction(std::span<const Index> core) const {
    const auto firm = std::ranges::count_if(core, [&](Index row) {
      return stays_singular_[row] &&
             Index{3} * found_.signatures.neighbors[row] >= found_.neighbors;
    });
    return static_cast<double>(firm) >= kFirmShare * static_cast<double>(core.size());
  }

  void add_singular_and_boundary() {
    std::vector<int> groups(size_);
    for (Index row = 0; row < size_; ++row) {
      groups[row] = kind(row) == PointKind::singular ? 1 : kind(row) == PointKind::boundary ? 2 : 0;
    }
    for (auto& core : components(groups, 1, std::max<Index>(3, ceil_div(found_.neighbors, 20)))) {
      if (kind(core[0]) == PointKind::singular && !shell_.inner && !is_junction(core)) continue;
      const int dimension = commonest(core, [&](Index row) {
        const auto bars = found_.signatures.of(row);
        return static_cast<int>(std::ranges::find_if(bars, std::identity()) - bars.begin());
      });
      add_stratum(std::move(core), dimension);
    }
  }

  void add_regular() {
    // Without the guard band, pieces would leak into each other through the singular strata.
    std::vector<std::atomic<bool>> guarded(size_);
    const std::vector<Index> singular = rows_where(
        [&](Index row) { return found_.labels[row] >= 0 && kind(row) == PointKind::singular; });
    each_ball(singular, kRegularStep, get_threads(), [&](Index /*i*/, Ball ball, int /*worker*/) {
      for (const Neighbor& other : ball) guarded[other.row].store(true, std::memory_order_relaxed);
    });
    std::vector<int> groups(size_);
    for (Index row = 0; row < size_; ++row) {
      groups[row] = regular(row) && !guarded[row] ? found_.local_dims[row] : 0;
    }
    const Index fewest = std::max<Index>(10, ceil_div(found_.neighbors, 5));
    for (auto& core : components(groups, kRegularStep, fewest)) {
      const int dimension = groups[core[0]];
      top_dimension_ = std::max(top_dimension_, dimension);
      add_stratum(std::move(core), dimension);
    }
  }

  /// Places the points outside the cores, and finds which strata touch and what each boundary
  /// bounds. The regular cores of the top dimension need not look: the others find them.
  void attach_leftovers() {
    const std::vector<Index> cores = found_.labels;
    const std::vector<Index> rows = rows_where([&](Index row) {
      if (regular(row)) return cores[row] < 0 || found_.local_dims[row] < top_dimension_;
      return kind(row) != PointKind::isolated;
    });
    const int workers = get_threads();
    std::vector<std::set<std::pair<Index, Index>>> touching(workers);
    each_ball(rows, kLeftoverReach, workers, [&](Index i, Ball ball, int worker) {
      const Index row = rows[i];
      Neighbor nearest = kNobody;
      Neighbor nearest_regular = kNobody;
      Index last_met = -1;
      for (const Neighbor& other : ball) {
        const Index core = cores[other.row];
        if (core < 0) continue;
        nearest = std::min(nearest, other);
        if (regular(other.row) &&
            (!regular(row) || found_.local_dims[other.row] == found_.local_dims[row])) {
          nearest_regular = std::min(nearest_regular, other);
        }
        if (cores[row] >= 0 && core != cores[row] && core != last_met &&
            other.distance <= kTouching * shell_.radius) {
          touching[worker].emplace(cores[row], last_met = core);
        }
      }
      const Index host = (regular(row) ? nearest_regular : nearest).row;
      if (cores[row] < 0 && host >= 0) found_.labels[row] = cores[host];
      if (kind(row) == PointKind::boundary && nearest_regular.row >= 0) {
        found_.local_dims[row] = found_.local_dims[nearest_regular.row];
      }
    });
    for (std::size_t i = 0; i < found_.strata.size(); ++i) {
      if (found_.strata[i].kind != PointKind::boundary) continue;
      found_.strata[i].dimension =
          commonest(found_.cores[i], [&](Index row) { return found_.local_dims[row] - 1; });
    }
    for (const auto& pairs : touching) {
      for (const auto& [a, b] : pairs) {
        const int rise = found_.strata[b].dimension - found_.strata[a].dimension;
        if (rise != 0) found_.order.push_back(rise > 0 ? std::pair(a, b) : std::pair(b, a));
      }
    }
  }

  const LocalTest& test_;
  Shell shell_;
  const LocalTestRunner& runner_;
  Monitor& monitor_;
  Index size_;
  int top_dimension_ = 0;
  std::vector<bool> stays_singular_;
  Pieces found_;
};

}  // namespace

Pieces find_pieces(const LocalTest& test, const Shell& shell, Index neighbors,
                   const LocalTestRunner& runner, Monitor& monitor) {
  return Assembly(test, shell, runner, monitor).run(neighbors);
}

}  // namespace cofacet::detail
