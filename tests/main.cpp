#define BOOST_TEST_MODULE cofacet
#include <boost/test/included/unit_test.hpp>
