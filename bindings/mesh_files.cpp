#include "modules.hpp"

namespace cofacet::bindings {

void bind_mesh_files(nanobind::module_& /*module*/) {}

}  // namespace cofacet::bindings
