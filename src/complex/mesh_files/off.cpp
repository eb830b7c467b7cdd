#include <cofacet/complex/mesh_files.hpp>

#include "records.hpp"

namespace cofacet {
namespace {

using detail::Block;
using detail::Records;

struct Header {
  Index dimension = 3;
  Index vertices = 0;
  Index faces = 0;
  Index line = 0;  ///< Of the counts.
};

Index read_count(Records& records, std::string_view what) {
  records.find();
  const Index count = records.integer(what);
  if (count < 0 || count >= kNoVertex) records.fail("expected ", what, ", got ", count, ".");
  return count;
}

/// The keyword is [ST][C][N][4][n]OFF. It may be absent, or touch the first count.
Header read_header(Records& records) {
  if (!records.find()) reject(records.name(), " is empty.");
  Header header;
  Records keyword = records;
  for (const std::string_view extra : {"ST", "C", "N", "C"}) keyword.take(extra);
  const Index homogeneous = keyword.take("4") ? 1 : 0;
  const bool states_dimension = keyword.take("n");
  if (keyword.take("OFF")) {
    records = keyword;
    header.dimension = homogeneous + (states_dimension ? read_count(records, "the dimension") : 3);
  }
  header.vertices = read_count(records, "the number of vertices");
  header.faces = read_count(records, "the number of faces");
  header.line = records.line();
  if (header.vertices == 0) records.fail("the mesh has no vertices.");
  // A coordinate takes two bytes at least, so that the file's size bounds the memory.
  if (header.dimension < 1 || header.dimension > std::ssize(records.rest()) / header.vertices) {
    records.fail("the file is too short for ", header.vertices, " vertices with ", header.dimension,
                 " coordinates each.");
  }
  records.skip_line();
  return header;
}

void read_face(Records& records, Index vertices, Block& block) {
  const Index count = records.integer("the number of a face's corners");
  if (count < 1) records.fail("a face needs a corner, got ", count, ".");
  for (Index i = 0; i < count; ++i) {
    const Index corner = records.integer("a vertex number");
    if (corner < 0 || corner >= vertices) {
      records.fail("there is no vertex ", corner, ": they are numbered 0 to ", vertices - 1, ".");
    }
    block.corners.push_back(static_cast<Vertex>(corner));
  }
  block.sizes.push_back(static_cast<Vertex>(count));
}

}  // namespace

Mesh parse_off(std::string_view text, std::string_view name, const ProgressCallback& progress) {
  Monitor monitor(progress);
  Records body = detail::records_of(text, name);
  const Header header = read_header(body);
  detail::TextBlocks blocks(body, "", monitor);
  if (blocks.counted() != header.vertices + header.faces) {
    reject(name, ", line ", header.line, ": the header promises ", header.vertices,
           " vertices and ", header.faces, " faces, a line each, but ", blocks.counted(),
           " lines follow.");
  }
  Mesh mesh{.points = detail::room_for_points(header.vertices, header.dimension, name)};
  mesh.polygons = blocks.parse(monitor, [&](Block& block, Records& records) {
    for (Index record = block.first_counted; records.find(); records.skip_line(), ++record) {
      if (record < header.vertices) {
        for (double& value : mesh.points.row(record)) value = records.coordinate();
      } else {
        read_face(records, header.vertices, block);
      }
    }
  });
  return mesh;
}

}  // namespace cofacet
