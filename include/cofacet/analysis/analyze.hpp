#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <cofacet/analysis/clusters.hpp>
#include <cofacet/forest/forest.hpp>
#include <cofacet/homology/persistence.hpp>
#include <cofacet/linalg/matrix.hpp>
#include <cofacet/metric/metric_space.hpp>
#include <cofacet/strata/stratifier.hpp>

namespace cofacet {

/// `automatic` tries several views of the columns; the others name one.
enum class Scale : std::uint8_t { automatic, none, standard };

/// What distances are measured on. Components are the first five principal ones.
enum class View : std::uint8_t { as_given, standardized, components, standardized_components };

struct AnalysisOptions {
  Metric metric = Metric::euclidean;  ///< For points.
  Scale scale = Scale::automatic;     ///< For points.
  /// The highest degree, at most 8. By default 2, or 1 for under three columns or sparse distances.
  std::optional<Index> max_dim = std::nullopt;
  /// The most rows that any degree is computed on. By default it follows from the size of the data
  /// and the degree (docs/analyze.md). Sparse distances are always used whole.
  std::optional<Index> landmarks = std::nullopt;
  std::uint64_t seed = 0;  ///< For samples and shuffles.
  ProgressCallback progress = {};
};

/// The bars of one degree, and what they were computed on.
struct Search {
  std::vector<Bar> bars;           ///< Longest first.
  std::vector<Index> significant;  ///< The findings among them, rising. In degree 0, one a piece.
  Index points = 0;                ///< The number of rows, or of landmarks.
  std::vector<Index> set_aside;    ///< The outlying rows that the landmarks do not cover, rising.
  double error_bound = 0;          ///< On the bottleneck distance to the bars of all other rows.
  Index discounted = 0;            ///< Bars that stood out, but that rounding or shuffles explain.
  /// The length of the longest bar after shuffling each column, if that was done.
  std::optional<double> shuffled_length;
};

/// The groups of rows that wide gaps separate.
struct Pieces {
  std::vector<Index> labels;  ///< For each row its piece; -1 for a stray or a row set aside.
  std::vector<Index> sizes;   ///< Falling.
  double gap = std::numeric_limits<double>::infinity();  ///< Between the nearest two.
  Index min_size = 0;                                    ///< A smaller group is no piece.
};

/// Where the rows branch or cross, and the pieces that meet there. Without a junction, all lists
/// are empty.
struct Strata {
  double score = 0;  ///< This and the next four are as in `CloudStrata`.
  bool clear = false;
  double radius = 0;
  Index points = 0;  ///< The number of rows that were tested.
  Index smoothing = 1;

  std::vector<Index> junctions;                ///< The singular strata that are findings, rising.
  std::vector<CloudStratum> strata;            ///< By falling dimension, and without Betti numbers.
  std::vector<std::pair<Index, Index>> order;  ///< Those that touch, the lower first.
  std::vector<Index> labels;                   ///< For each row its stratum, or -1.
};

/// The first four are simple: `mds` is classical scaling, and `graph_mds` that of shortest paths.
/// The others are fitted by `mds`, `embed` and `tsne`.
enum class PictureMethod : std::uint8_t { columns, pca, mds, graph_mds, stress, loops, tsne };

/// What a picture keeps of the data and its findings, measured on the shown rows.
struct Faithfulness {
  double stress = 0;  ///< This and the next two are as in `Fidelity`.
  double trustworthiness = 1;
  double continuity = 1;
  std::vector<double> distortion = {};   ///< For each shown row, its own stress; NaN for a stray.
  std::vector<bool> loops_kept = {};     ///< For each loop among the features.
  std::vector<bool> pieces_kept = {};    ///< Whether a gap parts it from all larger pieces.
  std::vector<bool> clusters_kept = {};  ///< Whether its rows lie mostly among each other.
  Index loops_invented = 0;  ///< Holes that stand out in the picture, and are no findings.
  Index pieces_invented = 0;
};

struct Picture {
  Matrix coordinates;  ///< Shape (n, 2).
  PictureMethod method = PictureMethod::columns;
  /// How much it shows: of the variance, `ClassicalScaling::share`, or of the squared distances.
  double share = 1;
  /// Not for `columns`, under 10 rows, a missing distance or a complex.
  std::optional<Faithfulness> fidelity = std::nullopt;
  std::vector<PictureMethod> methods_tried = {};
};

/// How one column varies around a loop.
struct Swing {
  Index column = 0;
  double share = 0;  ///< Of its variance near the loop, the part that the angle explains.
  double low = 0;    ///< This and the next are its least and greatest mean on an arc.
  double high = 0;
  double peak = 0;  ///< The angle at which it is high.
};

/// A loop or void that stands out.
struct Feature {
  Index degree = 1;
  Index bar = 0;                 ///< Its position among the bars of its degree.
  std::vector<Index> simplices;  ///< Its cycle, of shape (s, degree + 1).
  /// For a loop, its `closed_paths`. For a void, one list of all its rows.
  std::vector<std::vector<Index>> parts;
  Matrix picture;                  ///< The `shown_rows` on the cycle's plane, in two columns.
  std::vector<std::uint8_t> near;  ///< For each of them, whether it lies near the cycle.
  /// Each row's angle around a loop, in [0, 2 pi); NaN if no path joins the row to it. Empty for a
  /// void, and for a loop that gives no row an angle.
  std::vector<double> angles = {};
  Index piece = -1;                ///< The one that it belongs to; -1 if it runs through several.
  std::vector<Swing> swings = {};  ///< Up to 10 columns that vary around a loop, clearest first.
};

struct Analysis {
  View view = View::as_given;
  std::vector<View> views_tried;
  std::vector<Search> searches;  ///< By degree, from 0.
  Pieces pieces;
  Strata strata;
  std::vector<Feature> features;     ///< By degree and longest first; at most 20 a degree.
  std::optional<Clusters> clusters;  ///< Only for points.
  /// The outline (see outline.hpp) of single linkage on the rows, with the bars of the features.
  Forest forest;
  Picture picture;                ///< The embedding that best keeps these findings.
  std::vector<Index> shown_rows;  ///< Rising: up to 3,000 at random, and those that findings name.
};

/// Finds the pieces, loops, voids, junctions and clusters of points of shape (n, d), preferring no
/// finding to an invented one. It reports the first view of the columns in which a loop or void
/// stands out both from noise and from the bars of shuffled columns. docs/analyze.md has the rules.
/// Choose the columns first, with `choose_columns`. Beyond a fixed number of rows, time and memory
/// are linear in n.
/// @throws std::invalid_argument on a bad option, and as PointCloud does; OutOfMemory; Cancelled.
[[nodiscard]] Analysis analyze(MatrixView points, const AnalysisOptions& options = {});

/// The same for any space. Distances have one view, and no columns to shuffle. A PointCloud's own
/// metric replaces `options.metric`.
[[nodiscard]] Analysis analyze(const MetricSpace& space, const AnalysisOptions& options = {});

/// Each column with mean 0 and standard deviation 1, or all 0 if it is constant.
[[nodiscard]] Matrix standardize(MatrixView points, Monitor& monitor);

/// The column whose standard deviation is over ten times that of every other, if another varies.
/// Distances between such rows show little but that column.
[[nodiscard]] std::optional<Index> dominant_column(MatrixView points);

/// From "auto", "none" or "standard".
/// @throws std::invalid_argument on any other name.
[[nodiscard]] Scale parse_scale(std::string_view name);

[[nodiscard]] std::string_view view_name(View view);
[[nodiscard]] std::string_view method_name(PictureMethod method);

}  // namespace cofacet
