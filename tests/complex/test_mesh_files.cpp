#include <boost/test/unit_test.hpp>

#include <filesystem>
#include <fstream>
#include <string>

#include <cofacet/complex/mesh_files.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

using namespace cofacet;

namespace {

constexpr std::string_view kSquare = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

std::vector<Index> corners_of(const Mesh& mesh) {
  return {mesh.polygons.corners.begin(), mesh.polygons.corners.end()};
}

std::string error_of(decltype(parse_obj) parse, const std::string& text) {
  try {
    static_cast<void>(parse(text, "m", {}));
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

}  // namespace

BOOST_AUTO_TEST_SUITE(mesh_files)

BOOST_AUTO_TEST_CASE(obj_counts_from_one_or_backwards) {
  const Mesh mesh =
      parse_obj(concat(kSquare, "f -4/1/1 -3/2/1 -2/3/1\nf 1 2 \\\r\n 3//1 4 # a"), "m");
  BOOST_TEST(corners_of(mesh) == (std::vector<Index>{0, 1, 2, 0, 1, 2, 3}));
  BOOST_TEST(mesh.polygons.size() == 2);
  BOOST_TEST(error_of(parse_obj, concat(kSquare, "f 0 1 2")).starts_with("m, line 5: "));
}

BOOST_AUTO_TEST_CASE(blocks_keep_the_order_and_the_lines) {
  constexpr Index kTriangles = 20'000;
  std::string text;
  for (Index i = 0; i < kTriangles; ++i) {
    text += concat("v ", i, " 0 0\nv 0 ", i, " 0\nv 0 0 \\\n", i, "\nf -3 -2 -1\n");
  }
  for (const Index threads : {1, 3}) {
    set_threads(threads);
    const Mesh mesh = parse_obj(text, "m");
    for (Index i = 0; i < 3 * kTriangles; ++i) {
      BOOST_REQUIRE(mesh.polygons.corners[i] == i);
      BOOST_REQUIRE(static_cast<Index>(mesh.points(i, i % 3)) == i / 3);
    }
    BOOST_TEST(error_of(parse_obj, concat(text, "f 1 2 x\n", text, "v y\n")) ==
               "m, line 100001: expected a vertex number, got 'x'.");
  }
  set_threads(0);
}

BOOST_AUTO_TEST_CASE(damaged_text_is_read_or_refused) {
  const std::string alphabet = "0123456789 \n\r\\#/-+.efvl";
  const std::string off = "OFF4 2 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2\n3 0 2 3\n";
  Random random(0);
  Index refused = 0;
  for (Index round = 0; round < 4000; ++round) {
    const bool is_off = round % 2 == 1;
    std::string text = is_off ? off : concat(kSquare, "f 1 2 3\nl 1 4 -2\n");
    for (Index i = 0; i <= round % 3; ++i) {
      text[random.below(std::ssize(text))] = alphabet[random.below(std::ssize(alphabet))];
    }
    try {
      const Mesh mesh = (is_off ? parse_off : parse_obj)(text, "m", {});
      for (const Index corner : mesh.polygons.corners) BOOST_REQUIRE(corner < mesh.points.rows());
    } catch (const std::invalid_argument&) {
      ++refused;
    }
  }
  BOOST_TEST((refused > 1000 && refused < 3900));
}

BOOST_AUTO_TEST_CASE(a_file_is_read_and_welded) {
  const auto path =
      std::filesystem::temp_directory_path() /
      concat("cofacet-", std::chrono::steady_clock::now().time_since_epoch().count(), ".OBJ");
  std::ofstream(path) << kSquare << "v -0 0 0\nv 1 1 0\nf 1 2 3\nf 5 6 4\n";
  BOOST_TEST(read_complex(path).shape() == (std::vector<Index>{6, 6, 2}));
  BOOST_TEST(read_complex(path, {.weld = true}).shape() == (std::vector<Index>{4, 5, 2}));
  std::filesystem::remove(path);
  BOOST_CHECK_THROW(static_cast<void>(read_complex(path)), std::system_error);
}

BOOST_AUTO_TEST_SUITE_END()
