#include "entries.hpp"
#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

// A key is the high part of a double's bits, counted from an origin: 7 bits of the exponent and 25
// of the mantissa.
constexpr int kMantissaBits = 52;
constexpr int kDroppedBits = 27;
constexpr Word kOctaves = 128;

using HalfKeys [[gnu::vector_size(kBytes / 2)]] = Key;

class Quantizer {
 public:
  Quantizer(double typical, double bound) : bound_(Doubles{} + bound) {
    const Word exponent = load<Word>(&typical) >> kMantissaBits;
    const Word first = smaller(larger(exponent, kOctaves / 2 + 1) - kOctaves / 2, 2047 - kOctaves);
    low_ = Doubles(Words{} + (first << kMantissaBits));
    high_ = Doubles(Words(low_) + (Word{kAbsent - 1} << kDroppedBits));
  }

  HalfKeys operator()(Doubles values) {
    const auto present = Words(values <= bound_);
    const Words offset = Words(smaller(larger(values, low_), high_)) - Words(low_);
    const Words keys = offset >> kDroppedBits;
    // What the key stands for: 0 for the first, so that zero distances lose nothing.
    const Words restored = ((keys << kDroppedBits) + Words(low_)) & Words(values > low_);
    lost_ |= (restored ^ Words(values)) & present;
    return __builtin_convertvector(keys | ~present, HalfKeys);
  }
  [[nodiscard]] bool lossless() const { return nonzero(lost_) == 0; }

 private:
  Doubles bound_;
  Doubles low_{};
  Doubles high_{};
  Words lost_{};
};

/// One bit for each of the kWordBits keys from `first` on; `test` gives those of one vector.
template <class Test>
Word word_of(Index first, const Test& test) {
  Word bits = 0;
#pragma GCC unroll 16
  for (Index j = 0; j < kWordBits; j += kKeyLanes) bits |= test(first + j) << j;
  return bits;
}

}  // namespace

bool quantize(const double* values, Index count, double typical, double bound, Key* out) {
  Quantizer quantizer(typical, bound);
  Index i = 0;
  for (; i + kWideLanes <= count; i += kWideLanes) {
    store(out + i, quantizer(load<Doubles>(values + i)));
  }
  for (; i < count; ++i) out[i] = quantizer(Doubles{} + values[i])[0];
  return quantizer.lossless();
}

Key largest_key(const Key* keys, Index count) {
  Keys lanes{};
  Index i = 0;
  for (; i + kKeyLanes <= count; i += kKeyLanes) lanes = larger(lanes, load<Keys>(keys + i));
  Key largest = 0;
  for (; i < count; ++i) largest = larger(largest, keys[i]);
  for (Index lane = 0; lane < kKeyLanes; ++lane) largest = larger<Key>(largest, lanes[lane]);
  return largest;
}

void mask_between(const Key* keys, Index words, Key low, Key high, Word* out) {
  const Keys width = Keys{} + (high - low);
  for (Index i = 0; i < words; ++i) {
    out[i] =
        word_of(i * kWordBits, [&](Index j) { return at_most(load<Keys>(keys + j) - low, width); });
  }
}

Index first_common(const Key* const* rows, Index row_count, Index begin, Index end, Key bound) {
  Word allowed = ~Word{0} << begin % kKeyLanes;
  for (Index j = begin - begin % kKeyLanes; j < end; j += kKeyLanes, allowed = ~Word{0}) {
    auto longest = load<Keys>(rows[0] + j);
    for (Index r = 1; r < row_count; ++r) longest = larger(longest, load<Keys>(rows[r] + j));
    const Word found = at_most(longest, Keys{} + bound) & allowed;
    if (found != 0) return j + lowest_bit(found);
  }
  return end;
}

void strike_longer(const Key* keys, const Key* other, Key least, Index words, Word* mask) {
  for (Index i = 0; i < words; ++i) {
    if (mask[i] == 0) continue;
    mask[i] &= word_of(i * kWordBits, [&](Index j) {
      return at_most(load<Keys>(keys + j), larger(load<Keys>(other + j), Keys{} + least));
    });
  }
}

}  // namespace cofacet::kernels::COFACET_ISA
