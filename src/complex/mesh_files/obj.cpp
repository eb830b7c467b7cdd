#include <cofacet/complex/mesh_files.hpp>

#include "records.hpp"

namespace cofacet {
namespace {

using detail::Block;
using detail::Records;

/// OBJ counts from 1, or back from the latest of the `seen` vertices.
Vertex read_corner(Records& records, Index seen, Index total) {
  const Index number = records.integer("a vertex number", /*slashes=*/true);
  if (number == 0) records.fail("there is no vertex 0: OBJ counts its vertices from 1.");
  if (number > total || number < -seen) {
    records.fail("there is no vertex ", number, ": only ", number > 0 ? total : seen,
                 number > 0 ? " are in the file." : " come before this line.");
  }
  return static_cast<Vertex>(number > 0 ? number - 1 : seen + number);
}

void read_element(char keyword, Records& records, Index seen, Index total, Block& block) {
  Vertex count = 0;
  for (; records.has_field(); ++count) {
    // A polyline is its segments.
    if (keyword == 'l' && count > 1) block.corners.push_back(Vertex{block.corners.back()});
    block.corners.push_back(read_corner(records, seen, total));
  }
  const Vertex least = keyword == 'f' ? 3 : keyword == 'l' ? 2 : 1;
  if (count < least) {
    records.fail("an '", keyword, "' record needs ", least, " or more vertices, got ", count, ".");
  }
  if (keyword == 'f') {
    block.sizes.push_back(count);
  } else {
    block.sizes.insert(block.sizes.end(), count + 1 - least, least);
  }
}

}  // namespace

Mesh parse_obj(std::string_view text, std::string_view name, const ProgressCallback& progress) {
  Monitor monitor(progress);
  detail::TextBlocks blocks(detail::records_of(text, name), "v", monitor);
  const Index total = blocks.counted();
  if (total == 0) reject(name, " has no vertices: no line starts with 'v'.");
  Mesh mesh{.points = detail::room_for_points(total, 3, name)};
  mesh.polygons = blocks.parse(monitor, [&](Block& block, Records& records) {
    for (Index seen = block.first_counted; records.find(); records.skip_line()) {
      const std::string_view keyword = records.word();
      if (keyword == "v") {
        const std::span<double> point = mesh.points.row(seen++);
        point[0] = records.coordinate();
        point[1] = records.coordinate();
        point[2] = records.has_field() ? records.coordinate() : 0;
      } else if (keyword == "f" || keyword == "l" || keyword == "p") {
        read_element(keyword[0], records, seen, total, block);
      } else if (keyword == "surf" || keyword == "curv") {
        records.fail("free-form curves and surfaces cannot be read. Export them as polygons.");
      }
    }
  });
  return mesh;
}

}  // namespace cofacet
