#include "linalg/strips.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/linalg/eigenpairs.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kChunk = 256;  // Rows of a strip that stay in the nearest cache.
constexpr Index kRowsPerTask = 8 * kChunk;
using Chunk = std::array<double, kChunk * kStrip>;

const kernels::DenseBlockTable& dense() { return *kernels::active().dense_blocks; }

/// Calls `body(task, first row, rows)` for each chunk.
template <class Body>
void for_each_chunk(Index rows, Monitor& monitor, const Body& body) {
  parallel_ranges(rows, kRowsPerTask, monitor, [&](Index begin, Index end) {
    for (Index row = begin; row < end; row += kChunk) {
      body(begin / kRowsPerTask, row, std::min(kChunk, end - row));
    }
  });
}

void add_product(const Tile& a, const Tile& b, Tile& total) {
  dense().strip_add_product(a.data(), b.data(), kStrip, total.data());
}

/// How to make columns with a given Gram matrix orthonormal (Stathopoulos and Wu 2002).
struct Normalization {
  Tile forward{};
  Tile backward{};
  std::vector<double> squares;  ///< The squared norm that each new column had, largest first.

  Normalization(const Tile& gram, Index width, double whole) {
    Matrix square(width, width);
    for (Index i = 0; i < width; ++i) std::copy_n(&gram[i * kStrip], width, square.row(i).begin());
    const Eigenpairs pairs = symmetric_eigenpairs(square.view());
    squares = pairs.values;
    for (Index j = 0; j < width; ++j) {
      // The Gram matrix does not resolve smaller values. Those take another round.
      const double squared = std::max(pairs.values[j], 1e-14 * whole);
      if (squared == 0) continue;
      for (Index i = 0; i < width; ++i) {
        forward[i * kStrip + j] = pairs.vectors(j, i) / std::sqrt(squared);
        backward[j * kStrip + i] = pairs.vectors(j, i) * std::sqrt(squared);
      }
    }
  }
};

}  // namespace

Strip strip_of(const Matrix& matrix, Index first) {
  Strip strip(matrix.rows() * kStrip);
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index j = 0; j < kStrip; ++j) {
      strip[row * kStrip + j] = first + j < matrix.cols() ? matrix(row, first + j) : 0;
    }
  }
  return strip;
}

void copy_strip(const Strip& strip, Matrix& matrix, Index first) {
  const Index width = std::min(kStrip, matrix.cols() - first);
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index j = 0; j < width; ++j) matrix(row, first + j) = strip[row * kStrip + j];
  }
}

Strip StripBasis::blank() {
  if (spare_.empty()) return Strip(mass_.rows * kStrip);
  Strip strip = std::move(spare_.back());
  spare_.pop_back();
  return strip;
}

Strip StripBasis::random() {
  Strip strip = blank();
  for (double& value : strip) value = random_.uniform() - 0.5;
  return strip;
}

void StripBasis::shrink() { spare_.clear(); }

/// The inner products of `strip` with the strips from `first` on, and then with itself.
std::vector<Tile> StripBasis::overlaps(Index first, const Strip& strip) {
  const Index count = size() - first + 1;
  std::vector<Tile> parts(ceil_div(mass_.rows, kRowsPerTask) * count, Tile{});
  for_each_chunk(mass_.rows, monitor_, [&](Index task, Index row, Index rows) {
    Chunk weighted;
    dense().strip_sparse_product(mass_.starts.data() + row, mass_.columns.data(),
                                 mass_.values.data(), rows, strip.data(), weighted.data());
    for (Index i = 0; i < count; ++i) {
      const Strip& other = i + 1 < count ? strips_[first + i] : strip;
      dense().strip_add_overlap(other.data() + row * kStrip, weighted.data(), rows,
                                parts[task * count + i].data());
    }
  });
  std::vector<Tile> totals(count, Tile{});
  for (Index i = 0; i < std::ssize(parts); ++i) {
    for (Index j = 0; j < kStrip * kStrip; ++j) totals[i % count][j] += parts[i][j];
  }
  return totals;
}

// Each round projects and normalises in one pass, taking the Gram matrix of the projection from
// Pythagoras. That is accurate once a round changes little, which is when it stops.
std::vector<Tile> StripBasis::append(Strip strip, Index near, Index width) {
  std::vector<Tile> coefficients(size() + 1, Tile{});
  Tile& own = coefficients.back();
  for (Index i = 0; i < width; ++i) own[i * kStrip + i] = 1;
  double negligible = 0;
  for (int round = 0;; ++round) {
    const Index first = round == 0 ? near : 0;
    std::vector<Tile> found = overlaps(first, strip);
    Tile gram = found.back();
    found.pop_back();
    double whole = 0;
    for (Index i = 0; i < width; ++i) whole = std::max(whole, gram[i * kStrip + i]);
    for (Index i = 0; i < std::ssize(found); ++i) {
      add_product(found[i], own, coefficients[first + i]);
      Tile negated{};
      std::ranges::transform(found[i], negated.begin(), std::negate());
      dense().strip_add_overlap(found[i].data(), negated.data(), kStrip, gram.data());
      found[i] = negated;
    }
    const Normalization step(gram, width, whole);
    for (Tile& tile : found) add_product(std::exchange(tile, Tile{}), step.forward, tile);
    add_product(step.backward, std::exchange(own, Tile{}), own);
    for_each_chunk(mass_.rows, monitor_, [&](Index /*task*/, Index row, Index rows) {
      Chunk result{};
      double* const values = strip.data() + row * kStrip;
      dense().strip_add_product(values, step.forward.data(), rows, result.data());
      for (Index i = 0; i < std::ssize(found); ++i) {
        dense().strip_add_product(strips_[first + i].data() + row * kStrip, found[i].data(), rows,
                                  result.data());
      }
      std::copy_n(result.begin(), rows * kStrip, values);
    });
    if (first == 0 && step.squares.back() > 0.1 * whole) break;
    if (round >= 20) reject("the vectors to be made orthonormal are not independent.");
    if (round == 0) negligible = 1e-15 * std::sqrt(whole);
    // A column that stands for nothing but rounding may lie in the basis, or be zero.
    for (Index j = 0; j < width && round >= 2; ++j) {
      const auto weights = std::span(own).subspan(j * kStrip, kStrip);
      if (step.squares[j] > 1e-6 * whole ||
          std::ranges::any_of(weights, [&](double x) { return std::abs(x) > negligible; })) {
        continue;
      }
      std::ranges::fill(weights, 0.0);
      randomize(strip, j);
    }
  }
  strips_.push_back(std::move(strip));
  return coefficients;
}

void StripBasis::randomize(Strip& strip, Index column) {
  const Buffer<double> masses = diagonal_of(mass_);
  for (Index row = 0; row < mass_.rows; ++row) {
    strip[row * kStrip + column] =
        (random_.uniform() - 0.5) * std::sqrt(12 / (masses[row] * static_cast<double>(mass_.rows)));
  }
}

void StripBasis::recombine(Index first, const Matrix& weights) {
  const Index old_count = weights.rows() / kStrip;
  const Index new_count = weights.cols() / kStrip;
  std::vector<Strip> factors(new_count);
  for (Index j = 0; j < new_count; ++j) factors[j] = strip_of(weights, j * kStrip);
  for_each_chunk(mass_.rows, monitor_, [&](Index /*task*/, Index begin, Index rows) {
    std::vector<Chunk> results(new_count);
    for (Index i = 0; i < old_count; ++i) {
      for (Index j = 0; j < new_count; ++j) {
        dense().strip_add_product(strips_[first + i].data() + begin * kStrip,
                                  &factors[j][i * kStrip * kStrip], rows, results[j].data());
      }
    }
    for (Index j = 0; j < new_count; ++j) {
      std::copy_n(results[j].begin(), rows * kStrip, strips_[first + j].data() + begin * kStrip);
    }
  });
  const auto dropped = strips_.begin() + first + new_count;
  const auto end = strips_.begin() + first + old_count;
  std::move(dropped, end, std::back_inserter(spare_));
  strips_.erase(dropped, end);
}

}  // namespace cofacet::detail
