#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/analysis/sketch.hpp>
#include <cofacet/homology/homology.hpp>
#include <cofacet/strata/stratification.hpp>

namespace cofacet {

/// How the cells of the top dimension d meet along their facets, the *ridges*.
struct Gluing {
  std::vector<Cell> boundary;   ///< The ridges of exactly one top cell.
  Index boundary_pieces = 0;    ///< The connected components of those.
  std::vector<Cell> junctions;  ///< The ridges of over two.
  Index isolated_vertices = 0;  ///< Those on no edge.
  Index loose_cells = 0;        ///< Cells of degree 1 to d - 1 that bound no other.
  /// For d = 2, the vertices at which edges meet that no fan of faces joins.
  std::vector<Cell> pinches;
};

/// A complex of dimension 2 that, isolated vertices aside, is a manifold with or without boundary.
struct Surface {
  bool orientable = true;
  Index pieces = 0;
  Index genus = 0;  ///< Summed over the pieces. Meaningless unless it is orientable or one piece,
                    ///< where it counts handles or else cross-caps.
};

/// One cycle of a basis of the loops or voids.
struct CellCycle {
  Index degree = 1;
  std::vector<Cell> cells;
  /// Vertex labels. For a loop, its `closed_paths`; for a void, one list of all its vertices.
  std::vector<std::vector<Index>> parts;
  Sketch sketch;  ///< With the cycle as mark 0.
};

/// The strata of one shape.
struct ShapeCount {
  int dim = 0;
  std::string shape;
  Index strata = 0;
  Index cells = 0;  ///< Of dimension `dim`, in all of them.
};

/// By falling dimension, and then by falling number of cells.
[[nodiscard]] std::vector<ShapeCount> count_shapes(const Stratification& strata, Monitor& monitor);

struct ComplexStrata {
  /// Stratum i has the mark i modulo this. The next mark is for the lower strata of the sketch's
  /// cells, and the one after that for the junctions and pinches of a surface.
  static constexpr Index kMarks = 8;

  Stratification stratification;
  std::vector<ShapeCount> shapes;
  Sketch sketch;  ///< Empty if there is only one stratum.
};

struct ComplexAnalysis {
  std::vector<HomologyGroup> homology;
  Pieces pieces;  ///< The connected components; sizes count vertices.
  Gluing gluing;
  std::optional<Surface> surface;
  /// Left out also above dimension 3, if the cells have over 50 million faces between them.
  std::optional<ComplexStrata> strata;
  Index repeated_positions = 0;     ///< Vertices that lie exactly at an earlier one.
  std::vector<CellCycle> features;  ///< By degree, of 1 and 2; at most kMaxSketches of each.
  /// The vertices in the sketch's plane: a view of their positions, or without any a layout.
  Picture picture;
  /// Mark i is feature i, if it is a loop. The next marks the boundary of a surface, and the one
  /// after that its junctions and pinches.
  Sketch sketch;
};

/// The number of vertices that lie exactly at an earlier one; 0 without positions.
[[nodiscard]] Index count_repeated_positions(const Complex& complex, Monitor& monitor);

struct ComplexAnalysisOptions {
  Index max_dim = 2;       ///< The highest degree whose cycles are listed and drawn.
  bool strata = true;      ///< Whether to stratify it, if that is quick.
  std::uint64_t seed = 0;  ///< For the layout of a complex without positions.
  ProgressCallback progress = {};
};

/// Says what a complex is. All of it is exact. It takes about the time of `homology`, and of one
/// `persistence` if there is a cycle to draw.
/// @throws std::invalid_argument if the complex is empty or `max_dim` < 0; OutOfMemory; Cancelled.
[[nodiscard]] ComplexAnalysis analyze(const Complex& complex,
                                      const ComplexAnalysisOptions& options = {});

}  // namespace cofacet
