#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <cofacet/metric/neighbor_search.hpp>

namespace cofacet {

/// What the surroundings of a point look like.
enum class PointKind : std::uint8_t {
  regular,   ///< One long bar: a sphere of directions, as inside a manifold.
  singular,  ///< Several: pieces meet here.
  boundary,  ///< None: the data ends here.
  isolated,  ///< No point lies in the shell.
  untested,  ///< No radius suits the data.
};

/// The shell around a point that a test looks at.
struct Shell {
  double radius;
  /// With it, the test of Stolz et al. (2020): the loops among the points beyond this distance that
  /// outlast the shell's width. Without, the directions to the points beyond half the radius.
  std::optional<double> inner = std::nullopt;

  /// @throws std::invalid_argument unless the radii are finite, in order, and the outer positive.
  void check() const;
};

/// Whether to count all the long bars of a point that is already known to be singular.
enum class Counting : std::uint8_t { all, until_singular };

/// The outcome of the test at some rows.
struct Signatures {
  Index degrees = 0;
  std::vector<int> bars;  ///< Shape (rows, degrees): the number of long bars of each degree.
  std::vector<PointKind> kinds;
  std::vector<int> neighbors;  ///< The number of other points within the radius.

  [[nodiscard]] std::span<const int> of(Index i) const {
    return std::span(bars).subspan(i * degrees, degrees);
  }
  /// One more than the highest degree with a long bar; 0 if there is none.
  [[nodiscard]] int dimension(Index i) const;
};

/// The local test of the Stratifier. Rows are independent, so any subset can be tested anywhere.
///
/// Directions between points are Euclidean whatever the metric; between the rows of a matrix they
/// follow from the law of cosines. For the cosine and correlation metrics, all distances here are
/// chords of the unit sphere: the square root of twice the metric's value.
class LocalTest {
 public:
  /// `max_dim` is the highest dimension to look for, lowered to the number of coordinates.
  /// @throws std::invalid_argument unless 1 <= max_dim <= 6.
  LocalTest(const MetricSpace& space, Index max_dim, Monitor& monitor);

  [[nodiscard]] const NeighborSearch& search() const { return search_; }
  [[nodiscard]] Index max_dim() const { return max_dim_; }
  [[nodiscard]] Index degrees(const Shell& shell) const { return shell.inner ? 2 : max_dim_; }

  /// Tests the rows on all threads, and advances `monitor` by one for each.
  /// @throws std::invalid_argument on a bad shell or row; Cancelled.
  [[nodiscard]] Signatures run(std::span<const Index> rows, const Shell& shell, Monitor& monitor,
                               Counting counting = Counting::all) const;

 private:
  Index max_dim_;
  NeighborSearch search_;
};

/// Returns what `test.run(rows, shell, monitor, counting)` would, computed anywhere. Another
/// process can make the same test from `test.search().space()` and `test.max_dim()`.
using LocalTestRunner = std::function<Signatures(const LocalTest& test, std::span<const Index> rows,
                                                 const Shell& shell, Counting counting)>;

}  // namespace cofacet
