#include "entries.hpp"
#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

/// A number of about 106 bits in each lane, as the sum of two doubles (Dekker 1971).
struct Wide {
  Doubles high;
  Doubles low;
};

/// Bounds the error of each operation below, over the size of its operands.
constexpr double kWideError = 0x1p-102;

Wide exact_sum(Doubles a, Doubles b) {
  const Doubles sum = a + b;
  const Doubles part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

Wide normalised(Doubles large, Doubles small) {
  const Doubles sum = large + small;
  return {sum, small - (sum - large)};
}

Wide exact_product(Doubles a, Doubles b) {
  const Doubles product = a * b;
#if defined(__AVX512F__)
  return {product, _mm512_fmsub_pd(a, b, product)};
#else
  const auto halves = [](Doubles value) {
    const Doubles spread = value * (0x1p27 + 1);
    const Doubles high = spread - (spread - value);
    return Wide{high, value - high};
  };
  const Wide x = halves(a);
  const Wide y = halves(b);
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
#endif
}

Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return normalised(sum.high, sum.low + (a.low + b.low));
}

Wide operator-(Wide a, Wide b) { return a + Wide{-b.high, -b.low}; }

Wide operator*(Wide a, Wide b) {
  const Wide product = exact_product(a.high, b.high);
  return normalised(product.high, product.low + (a.high * b.low + a.low * b.high));
}

Wide reciprocal(Wide a) {
  const Doubles guess = 1 / a.high;
  const Wide product = exact_product(guess, a.high);
  return normalised(guess, guess * (1 - product.high - product.low - guess * a.low));
}

Doubles square_root(Doubles a) {
  for (int lane = 0; lane < kWideLanes; ++lane) a[lane] = __builtin_sqrt(a[lane]);
  return a;
}

Wide square_root(Wide a) {
  const Doubles guess = square_root(a.high);
  const Wide square = exact_product(guess, guess);
  return normalised(guess, (a.high - square.high - square.low + a.low) / (2 * guess));
}

/// One simplex in each lane. With G the Gram matrix of the edges from corner 0 and b its diagonal,
/// the centre has the barycentric coordinates x / 2, where G x = b, and the diameter is sqrt(x.b).
class Batch {
 public:
  Batch(const double* points, Index width, const Vertex* const* simplices, int k) : k_(k) {
    for (Index axis = 0; axis < width; ++axis) {
      const auto gather = [&](int corner) {
        Doubles values = {};
        for (int lane = 0; lane < kWideLanes; ++lane) {
          values[lane] = points[simplices[lane][corner] * width + axis];
        }
        return values;
      };
      const Doubles origin = gather(0);
      Wide edges[kMostSphereEdges];
      for (int i = 0; i < k; ++i) {
        edges[i] = exact_sum(gather(i + 1), -origin);
        for (int j = 0; j <= i; ++j) {
          const Wide term = edges[i] * edges[j];
          gram_[i][j] = axis == 0 ? term : gram_[i][j] + term;
        }
      }
    }
    for (int i = 0; i < k; ++i) {
      weights_[i] = gram_[i][i];
      squares_[i] = gram_[i][i].high;
    }
    solve();
    // Cholesky's backward error, over a bound on the least eigenvalue of G at unit diagonal.
    error_ = 8 * kWideError * static_cast<double>(k * (width + k + 4)) / roundness_;
  }

  void write(SphereEstimate* out, Index lanes) const {
    Doubles shortest = squares_[0];
    Doubles longest = shortest;
    Doubles total = Doubles{} + 1;
    Wide origin_weight = {Doubles{} + 2, {}};
    for (int i = 0; i < k_; ++i) {
      shortest = smaller(shortest, squares_[i]);
      longest = larger(longest, squares_[i]);
      total += larger(weights_[i].high, -weights_[i].high);
      origin_weight = origin_weight - weights_[i];
    }
    const Doubles doubt = error_ * total * square_root(longest / shortest) * double(k_ * k_);
    Words beyond = {};
    Words near = {};
    for (int corner = 0; corner <= k_; ++corner) {
      const Doubles weight = corner == 0 ? origin_weight.high : weights_[corner - 1].high;
      beyond |= Words(weight < -doubt) & Word{1} << corner;
      near |= Words(weight <= doubt) & Word{1} << corner;
    }
    // A facet that the centre is near has a radius within the second term of this one.
    const Wide diameter = square_root(squared_diameter_);
    const Doubles slack = diameter.high * (error_ + 8 * doubt * doubt);
    const auto in_range = (shortest > 1e-200) & (error_ < 1e-10);
    const auto rounds = (diameter.high + (diameter.low + slack) == diameter.high) &
                        (diameter.high + (diameter.low - slack) == diameter.high);
    const Doubles radius = (in_range & rounds) ? diameter.high / 2 : Doubles{} - 1;
    near = (near & ~beyond) | ~Words(in_range);
    beyond &= Words(in_range);
    for (Index lane = 0; lane < lanes; ++lane) {
      out[lane] = {radius[lane], static_cast<std::uint16_t>(beyond[lane]),
                   static_cast<std::uint16_t>(near[lane])};
    }
  }

 private:
  /// Factors G as L D L', leaving L below the diagonal, and turns `weights_` from b into x.
  void solve() {
    for (int j = 0; j < k_; ++j) {
      roundness_ *= larger(gram_[j][j].high, Doubles{}) / squares_[j];
      const Wide inverse = reciprocal(gram_[j][j]);
      const Wide weight = weights_[j] * inverse;
      squared_diameter_ = squared_diameter_ + weight * weights_[j];
      for (int i = k_ - 1; i > j; --i) {
        const Wide factor = gram_[i][j] * inverse;
        for (int m = j + 1; m <= i; ++m) gram_[i][m] = gram_[i][m] - factor * gram_[m][j];
        weights_[i] = weights_[i] - factor * weights_[j];
        gram_[i][j] = factor;
      }
      weights_[j] = weight;
    }
    for (int j = k_ - 2; j >= 0; --j) {
      for (int i = j + 1; i < k_; ++i) weights_[j] = weights_[j] - gram_[i][j] * weights_[i];
    }
  }

  int k_;
  Wide gram_[kMostSphereEdges][kMostSphereEdges];
  Wide weights_[kMostSphereEdges];
  Doubles squares_[kMostSphereEdges];
  Wide squared_diameter_ = {};
  Doubles roundness_ = Doubles{} + 1;  // The determinant of G at unit diagonal.
  Doubles error_;                      // Relative, of the squared diameter.
};

}  // namespace

void circumspheres(const double* points, Index width, const Vertex* simplices, int corners,
                   Index count, SphereEstimate* out) {
  for (Index first = 0; first < count; first += kWideLanes) {
    const Index lanes = smaller(kWideLanes, count - first);
    const Vertex* rows[kWideLanes];
    for (Index lane = 0; lane < kWideLanes; ++lane) {
      rows[lane] = simplices + (first + smaller(lane, lanes - 1)) * corners;
    }
    Batch(points, width, rows, corners - 1).write(out + first, lanes);
  }
}

}  // namespace cofacet::kernels::COFACET_ISA
