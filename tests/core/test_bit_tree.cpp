#include <boost/test/unit_test.hpp>
#include <set>

#include <cofacet/core/bit_tree.hpp>
#include <cofacet/core/random.hpp>

BOOST_AUTO_TEST_CASE(a_bit_tree_is_an_ordered_set) {
  cofacet::Random random(0);
  for (const cofacet::Index count : {1, 64, 65, 4097, 300000}) {
    cofacet::BitTree tree(count);
    std::set<cofacet::Index> expected;
    for (int step = 0; step < 2000; ++step) {
      if (expected.empty() || random.uniform() < 0.5) {
        tree.insert(*expected.insert(random.below(count)).first);
      } else {
        BOOST_REQUIRE(tree.largest() == *expected.rbegin());
        tree.erase(expected.extract(tree.largest()).value());
      }
      BOOST_REQUIRE(tree.empty() == expected.empty());
    }
  }
}
