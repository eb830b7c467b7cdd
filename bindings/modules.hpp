#pragma once

#include <nanobind/nanobind.h>

namespace cofacet::bindings {

void bind_core(nanobind::module_& module);
void bind_metric(nanobind::module_& module);
void bind_complex(nanobind::module_& module);
void bind_mesh_files(nanobind::module_& module);
void bind_homology(nanobind::module_& module);
void bind_filtration(nanobind::module_& module);
void bind_alpha(nanobind::module_& module);
void bind_diagram(nanobind::module_& module);
void bind_features(nanobind::module_& module);
void bind_calculus(nanobind::module_& module);
void bind_hodge(nanobind::module_& module);
void bind_flows(nanobind::module_& module);
void bind_strata(nanobind::module_& module);
void bind_stratifier(nanobind::module_& module);
void bind_analysis(nanobind::module_& module);

}  // namespace cofacet::bindings
