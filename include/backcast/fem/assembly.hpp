#pragma once

#include <vector>

#include "backcast/fem/forms.hpp"
#include "backcast/linalg/random.hpp"

// From forms to distributed matrices and vectors. Everything here is collective.
namespace backcast {

/// An AIJ matrix for each form, all with one pattern.
std::vector<OwnedMat> assemble(const Space& space, const Numbering& numbering,
                               const std::vector<Form>& forms);

/// The form's matrix times a function given at the nodes that this rank's cells use. The result
/// is this rank's contribution to each of those nodes, for Space::sum_into_rows.
Vector apply_form(const Space& space, const Form& form, const Vector& by_node);

/// Draws whose covariance is the matrix of a form that is semidefinite in every cell. Each cell
/// draws under its number in the input, so the partition does not matter.
Block draw_noise(const Space& space, const Numbering& numbering, const Form& form,
                 const Random& random, Share draws);

}  // namespace backcast
