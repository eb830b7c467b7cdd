#include <cofacet/analysis/columns.hpp>

#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/random.hpp>

namespace cofacet {
namespace {

constexpr Index kRows = 200;
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

template <class Cell>
std::vector<double> column_of(const Cell& cell) {
  std::vector<double> values(kRows);
  for (Index row = 0; row < kRows; ++row) values[row] = static_cast<double>(cell(row));
  return values;
}

std::vector<double> noise() {
  Random random(4);
  return column_of([&](Index) { return random.normal(); });
}

/// The role of a column beside some measurements.
std::string role_of(const std::vector<double>& values, std::string_view name = "a",
                    int measurements = 2) {
  const std::vector<double> other = noise();
  std::vector<TableColumn> columns(measurements, {.name = "other", .values = other});
  columns.push_back({.name = name, .values = values});
  return std::string(role_name(choose_columns(columns).roles.back()));
}

std::vector<Sentinel> sentinels_of(const std::vector<double>& values) {
  return choose_columns(std::vector<TableColumn>{{.name = "a", .values = values}}).sentinels;
}

BOOST_AUTO_TEST_SUITE(columns)

BOOST_AUTO_TEST_CASE(what_measures_nothing_is_recognised) {
  BOOST_TEST(role_of(column_of([](Index row) { return row + 1; })) == "identifier");
  BOOST_TEST(role_of(column_of([](Index row) { return row * 77 % kRows; })) == "identifier");
  BOOST_TEST(role_of(column_of([](Index row) { return row % 37; })) == "identifier");
  BOOST_TEST(role_of(column_of([](Index row) { return 1700000000 + 60 * row; })) == "identifier");
  BOOST_TEST(role_of(column_of([](Index row) { return 2007 + row % 3; })) == "code");
  BOOST_TEST(role_of(column_of([](Index) { return 0.5; })) == "constant");
  BOOST_TEST(role_of(column_of([](Index row) {
               return row % 3 == 0 ? std::sin(row) : kMissing;
             })) == "mostly_missing");
}

BOOST_AUTO_TEST_CASE(scattered_integers_measure_unless_named_as_an_id) {
  const std::vector<double> scattered = column_of([](Index row) { return row * row * 31 % 1009; });
  for (const char* name : {"mass", "acid", "ACID", "d", ""}) {
    BOOST_TEST(role_of(scattered, name) == "measurement");
  }
  for (const char* name : {"id", "user_id", "Sample ID", "userId"}) {
    BOOST_TEST(role_of(scattered, name) == "identifier");
  }
  BOOST_TEST(role_of(noise(), "id") == "measurement");
}

BOOST_AUTO_TEST_CASE(a_column_is_used_when_too_few_others_remain) {
  BOOST_TEST(role_of(column_of([](Index row) { return row % 3; }), "a", 1) == "measurement");
  BOOST_TEST(role_of(column_of([](Index row) { return row % 37; }), "a", 1) == "measurement");
  BOOST_TEST(role_of(column_of([](Index row) { return row; }), "a", 1) == "identifier");
  BOOST_TEST(role_of(column_of([](Index row) { return row; }), "a", 0) == "measurement");
  BOOST_TEST(role_of(column_of([](Index) { return 1; }), "a", 0) == "measurement");
}

BOOST_AUTO_TEST_CASE(only_a_repeated_and_distant_extreme_is_a_sentinel) {
  std::vector<double> values = noise();
  values[0] = -200;
  BOOST_TEST(sentinels_of(values).empty());
  values[1] = values[2] = -200;
  const std::vector<Sentinel> found = sentinels_of(values);
  BOOST_TEST_REQUIRE(found.size() == 1);
  BOOST_TEST(found[0].value == -200);
  BOOST_TEST(found[0].count == 3);
  for (const double huge : {9.96921e36, -1e20}) {
    values[0] = values[1] = values[2] = huge;
    BOOST_TEST(sentinels_of(values).size() == 1);
  }
  for (double& value : values) value = std::max(value, 0.0);
  BOOST_TEST(sentinels_of(values).empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace cofacet
