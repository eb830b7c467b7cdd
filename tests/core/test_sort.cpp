#include <algorithm>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/core/sort.hpp>

namespace cofacet {
namespace {

Buffer<std::uint64_t> random_words(Random& random, Index count, int kind) {
  Buffer<std::uint64_t> words(count);
  for (auto& word : words) {
    const std::uint64_t bits = random.bits();
    const std::uint64_t spread = bits >> random.below(64);
    word = kind == 0 ? bits : kind == 1 ? bits % 5 : kind == 2 ? spread : ~spread;
  }
  return words;
}

BOOST_AUTO_TEST_CASE(sorting_agrees_with_the_standard_library) {
  Random random(1);
  Monitor monitor;
  Buffer<std::uint64_t> scratch;
  for (const Index count : {0, 1, 2, 16, 17, 300, 9000, 100'000}) {
    for (int kind = 0; kind < 4; ++kind) {
      const std::vector parts = {random_words(random, count, kind), Buffer<std::uint64_t>(),
                                 random_words(random, count / 3, kind)};
      auto words = parts[0];
      words.insert(words.end(), parts[2].begin(), parts[2].end());
      auto expected = words;
      std::ranges::sort(expected);
      sort_words(words, scratch);
      BOOST_CHECK(words == expected);
      Buffer<std::uint64_t> merged;
      merge_and_sort_words(parts, merged, monitor);
      BOOST_CHECK(merged == expected);
    }
  }
}

}  // namespace
}  // namespace cofacet
