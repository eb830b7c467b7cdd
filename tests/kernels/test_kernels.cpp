// Every build of the kernels that this processor runs, against plain loops.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/kernels/kernels.hpp>

namespace cofacet::kernels {
namespace {

std::vector<const Table*> tables() {
  std::vector<const Table*> all;
  while (const Table* table = supported(static_cast<int>(all.size()))) all.push_back(table);
  return all;
}

BOOST_AUTO_TEST_CASE(distances_have_the_bits_of_a_plain_sum) {
  constexpr Index kRows = 7;
  constexpr Index kDimension = 13;
  Random random(1);
  std::vector<double> from(kRows * kDimension);
  std::vector<double> panel(kPanel * kDimension);
  for (double& value : from) value = random.normal();
  for (double& value : panel) value = random.normal();
  for (const Norm norm : {Norm::sum_of_squares, Norm::sum, Norm::maximum}) {
    std::vector<double> expected(kRows * kPanel);
    for (Index i = 0; i < kRows * kPanel; ++i) {
      for (Index k = 0; k < kDimension; ++k) {
        const double gap =
            std::abs(from[i / kPanel * kDimension + k] - panel[k * kPanel + i % kPanel]);
        expected[i] = norm == Norm::maximum ? std::max(expected[i], gap)
                                            : expected[i] + (norm == Norm::sum ? gap : gap * gap);
      }
    }
    for (const Table* table : tables()) {
      std::vector<double> out(expected.size());
      table->distances(norm, from.data(), kRows, panel.data(), 1, kDimension, out.data(), kPanel);
      BOOST_CHECK(out == expected);
      std::uint32_t mask = 0;
      table->mask_at_most(out.data(), 1, out[5], &mask);
      for (Index j = 0; j < kPanel; ++j) BOOST_TEST((mask >> j & 1) == (out[j] <= out[5]));
    }
  }
}

BOOST_AUTO_TEST_CASE(keys_keep_the_order_and_admit_lost_digits) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<double> values = {0,    1e-300, 1e-15, 0.5,   1,         1 + 1e-7,    3,
                                      1e15, 1e200,  1e300, 1e301, kInfinity, std::nan("")};
  for (const Table* table : tables()) {
    std::vector<Key> keys(values.size());
    BOOST_TEST(!table->quantize(values.data(), std::ssize(values), 1, 1e300, keys.data()));
    BOOST_TEST(std::ranges::is_sorted(keys));
    BOOST_CHECK(std::adjacent_find(&keys[1], &keys[9]) == &keys[9]);
    BOOST_TEST(std::ranges::count(keys, kAbsent) == 3);
    const auto lossless = [&](std::vector<double> some) {
      return table->quantize(some.data(), std::ssize(some), 1, 1e300, keys.data());
    };
    BOOST_TEST(lossless({0, 1, 2, 1000, 0.25, 0.1F, 7, 8, 9, kInfinity}));
    for (const double lossy : {0.1, 0x1p-64, 0x1p-100, 0x1p100}) BOOST_TEST(!lossless({0, lossy}));
  }
}

BOOST_AUTO_TEST_CASE(searches_in_rows_of_keys_match_plain_loops) {
  constexpr Index kCount = 3 * kWordBits;
  constexpr Key kStep = kAbsent / 9;  // So that the highest bit is used.
  Random random(2);
  std::array<std::vector<Key>, 2> keys;
  for (auto& row : keys) {
    for (Index j = 0; j < kCount; ++j) row.push_back(static_cast<Key>(random.below(10)) * kStep);
  }
  const std::array<const Key*, 2> rows = {keys[0].data(), keys[1].data()};
  for (const Table* table : tables()) {
    std::array<Word, 3> between{};
    table->mask_between(rows[0], 3, 2 * kStep, 6 * kStep, between.data());
    std::array<Word, 3> struck = between;
    table->strike_longer(rows[0], rows[1], 3 * kStep, 3, struck.data());
    for (Index j = 0; j < kCount; ++j) {
      const auto bit = [&](const auto& mask) {
        return (mask[j / kWordBits] >> j % kWordBits & 1) != 0;
      };
      const Key key = rows[0][j];
      BOOST_TEST(bit(between) == (key >= 2 * kStep && key <= 6 * kStep));
      BOOST_TEST(bit(struck) == (bit(between) && key <= std::max(rows[1][j], 3 * kStep)));
      BOOST_TEST(table->largest_key(rows[0], j + 1) == *std::max_element(rows[0], rows[0] + j + 1));
      Index common = j;
      while (common < kCount && std::max(rows[0][common], rows[1][common]) > kStep) ++common;
      BOOST_TEST(table->first_common(rows.data(), 2, j, kCount, kStep) == common);
    }
  }
}

}  // namespace
}  // namespace cofacet::kernels
