#pragma once

#include <cstdint>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/index.hpp>

namespace cofacet::detail {

using Coefficient = std::uint32_t;

/// The integers modulo a prime below 2^16, so that a product fits in 32 bits.
class PrimeField {
 public:
  explicit PrimeField(Index prime) : prime_(static_cast<Coefficient>(prime)) {
    bool valid = prime >= 2 && prime < 1 << 16;
    for (Index divisor = 2; valid && divisor * divisor <= prime; ++divisor) {
      valid = prime % divisor != 0;
    }
    if (!valid) reject("field must be a prime from 2 to 65521, such as 2 or 3; got ", prime, ".");
    reciprocal_ = (std::uint64_t{1} << 32) / prime_;
  }

  [[nodiscard]] Coefficient prime() const { return prime_; }

  /// The remainder, without a division (Barrett).
  [[nodiscard]] Coefficient reduce(std::uint32_t value) const {
    const auto rest = value - static_cast<std::uint32_t>(value * reciprocal_ >> 32) * prime_;
    return rest >= prime_ ? rest - prime_ : rest;
  }
  [[nodiscard]] Coefficient add(Coefficient a, Coefficient b) const { return reduce(a + b); }
  [[nodiscard]] Coefficient multiply(Coefficient a, Coefficient b) const { return reduce(a * b); }
  [[nodiscard]] Coefficient negate(Coefficient a) const { return a == 0 ? 0 : prime_ - a; }

  /// (-1)^power times a.
  [[nodiscard]] Coefficient signed_by(Index power, Coefficient a) const {
    return power % 2 == 0 ? a : negate(a);
  }

  [[nodiscard]] Coefficient divide(Coefficient a, Coefficient b) const {
    for (Coefficient power = prime_ - 2; power != 0; power /= 2, b = multiply(b, b)) {
      if (power % 2 != 0) a = multiply(a, b);
    }
    return a;
  }

 private:
  Coefficient prime_;
  std::uint64_t reciprocal_ = 0;
};

}  // namespace cofacet::detail
