#pragma once

#include <cstdint>

#include <cofacet/core/index.hpp>

/// Inner loops, written once and built for each instruction set. All builds give the same bits,
/// but for the kernels that fit models, which fuse products with sums and agree up to rounding.
/// This header is compiled under each of them, so it must hold only plain data.
namespace cofacet::kernels {

/// How differences of coordinates combine.
enum class Norm : std::uint8_t { sum_of_squares, sum, maximum };

/// A panel holds the first coordinate of this many points, then their second, and so on.
inline constexpr Index kPanel = 32;

/// A 32-bit stand-in for a length. A smaller key means a shorter length; equal keys decide nothing.
using Key = std::uint32_t;
inline constexpr Key kAbsent = ~Key{0};

/// Sets of vertices are bitsets: arrays of words that fill whole, aligned 64-byte lines.
using Word = std::uint64_t;
inline constexpr Index kWordBits = 64;
inline constexpr Index kLineWords = 8;

/// One edge of a graph that grows edge by edge.
struct Step {
  std::uint16_t u;
  std::uint16_t v;
};
inline constexpr std::uint16_t kNoApex = 0xFFFF;

/// The arguments of `Table::match_links`.
struct LinkWalk {
  Word* adjacency;  ///< Each vertex's neighbours and itself. The steps are added to it.
  Index lines;      ///< The size of one set.
  const Step* steps;
  const std::uint8_t* wanted;  ///< Null, or for each step whether to match its link.
  Index count;
  int picks;              ///< List critical cells with up to this many vertices beside their edge,
  int full_picks;         ///< or this many on an edge that has one with `picks`.
  Word* scratch;          ///< 3 * (full_picks + 2) sets.
  Vertex* path;           ///< full_picks vertices.
  std::uint16_t* apexes;  ///< Out: for each wanted step, the apex of its link, or kNoApex.
  void* context;
  /// Receives each critical cell: the step, and its other vertices.
  void (*emit)(void* context, Index step, const Vertex* picked, int count);
  void (*retract)(void* context, Index step);  ///< Takes back the cells of this step so far.
  void (*poll)(void* context);                 ///< Called now and then. All callbacks may throw.
};

struct BarSearchTable;
struct BarSumTable;
struct DenseBlockTable;
struct LensTable;
struct MixtureTable;
struct NeighborTable;
struct StressTable;
struct TsneTable;

inline constexpr int kMostSphereEdges = 8;

/// What floating point can prove about a circumsphere. Bit i is for the facet that lacks corner i.
struct SphereEstimate {
  double radius;         ///< Correctly rounded, or -1 if that is in doubt.
  std::uint16_t beyond;  ///< The facets that the centre lies strictly beyond.
  /// Those where that is in doubt. Their own radii round to `radius`, unless that is -1.
  std::uint16_t near;
};

struct Table {
  const char* name;
  const BarSearchTable* bar_search;     ///< See bar_search.hpp.
  const BarSumTable* bar_sums;          ///< See bar_sums.hpp.
  const DenseBlockTable* dense_blocks;  ///< See dense_blocks.hpp.
  const LensTable* lens;                ///< See lens.hpp.
  const MixtureTable* mixture;          ///< See mixture.hpp.
  const NeighborTable* neighbors;       ///< See neighbors.hpp.
  const StressTable* stress;            ///< See stress.hpp.
  const TsneTable* tsne;                ///< See tsne.hpp.

  /// out[r * stride + j] = the norm of (row r of `from`) - (point j of the panels).
  void (*distances)(Norm norm, const double* from, Index rows, const double* panels,
                    Index panel_count, Index dimension, double* out, Index stride);

  /// Bit j of out[i] says whether values[i * kPanel + j] <= bound.
  void (*mask_at_most)(const double* values, Index panel_count, double bound, std::uint32_t* out);

  /// Lowers each of the gaps to its value, unless that is NaN, and returns the first largest's
  /// place.
  Index (*lower_gaps)(const double* values, Index panel_count, double* gaps);

  /// Turns values >= +0 into keys, or kAbsent unless value <= bound. Keys tell values apart within
  /// 19 orders of magnitude of `typical`. Returns whether equal keys mean equal values.
  /// Values with the same key, unless it is 0 or kAbsent - 1, agree in the high half of their bits.
  bool (*quantize)(const double* values, Index count, double typical, double bound, Key* out);

  Key (*largest_key)(const Key* keys, Index count);

  /// Bit j of out[i] says whether low <= keys[i * kWordBits + j] <= high.
  void (*mask_between)(const Key* keys, Index words, Key low, Key high, Word* out);

  /// The first j in [begin, end) at which every row is <= bound, or `end`, a multiple of kWordBits.
  Index (*first_common)(const Key* const* rows, Index row_count, Index begin, Index end, Key bound);

  /// Clears each bit j of `mask` for which keys[j] exceeds both `least` and other[j].
  void (*strike_longer)(const Key* keys, const Key* other, Key least, Index words, Word* mask);

  /// out[i] is 255 if values[i] comes before values[i + step], by value and then by place, or if
  /// either is NaN; else 0. With a step of 0 it is 255 unless the value is NaN.
  void (*earlier_floats)(const float* values, Index step, Index count, std::uint8_t* out);
  void (*earlier_doubles)(const double* values, Index step, Index count, std::uint8_t* out);

  /// Adds the steps to the graph one by one, and lists the cliques that each edge's link matching
  /// leaves critical (docs/method.md). Of those with the most picks it lists enough to span them.
  void (*match_links)(const LinkWalk& walk);

  /// The smallest sphere through each of `count` rows of 2 to kMostSphereEdges + 1 corners. The
  /// `points` have `width` coordinates, which differ by at most a few units.
  void (*circumspheres)(const double* points, Index width, const Vertex* simplices, int corners,
                        Index count, SphereEstimate* out);
};

/// The best build that this processor runs. The environment variable COFACET_SIMD can name a lesser
/// one: `baseline`, `avx2` or `avx512`.
const Table& active();

/// The builds that this processor runs, from the baseline (0) up; null past the last.
const Table* supported(int position);

}  // namespace cofacet::kernels
