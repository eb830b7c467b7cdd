#include <chrono>
#include <thread>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/errors.hpp>

#include "homology/morse/diagrams.hpp"

namespace cofacet::detail::morse {
namespace {

BOOST_AUTO_TEST_CASE(sorting_a_long_chain_can_be_cancelled) {
  constexpr Cell kCells = 20'011;
  Chain chain{.simplices = {}, .coefficients = std::vector<Index>(kCells, 1), .width = 1};
  std::vector<Term> terms;
  for (Cell i = 0; i < kCells; ++i) {
    terms.push_back({i * 7919 % kCells, 1});
    chain.simplices.push_back(terms.back().cell);
  }
  Monitor monitor([](const Progress& /*now*/) { return false; });
  std::this_thread::sleep_for(std::chrono::milliseconds(60));  // Until the first report is due.
  BOOST_CHECK_THROW(sort_rows(chain, monitor), Cancelled);
  BOOST_CHECK_THROW(combine(terms, PrimeField(2), monitor), Cancelled);
}

}  // namespace
}  // namespace cofacet::detail::morse
