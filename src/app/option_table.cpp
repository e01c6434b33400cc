#include "option_table.hpp"

namespace backcast {
namespace option_rows {

using applies::all, applies::compare, applies::consistency, applies::design, applies::infer,
    applies::modes, applies::reduce, applies::simulate;

constexpr unsigned from_log = infer | reduce | compare | simulate | design;
constexpr unsigned from_field = infer | simulate | consistency;
constexpr unsigned with_prior = from_log | consistency;

// Each row is: name, form of the value, help, commands, default.
// clang-format off
constexpr OptionSpec mesh_model[] = {
    {"-mesh", "FILE", "A Gmsh mesh; its physical groups name regions and boundaries", all},
    {"-box", "NX[,NY[,NZ]]", "A box mesh with this many cells along each axis", all},
    {"-box_size", "LX[,LY[,LZ]]", "The side lengths of the box", all, "1"},
    {"-box_cells", "simplex|tensor", "Triangles and tetrahedra, or quadrilaterals and hexahedra", all, "simplex"},
    {"-refine", "N", "How many times to halve every cell", all, "0"},
    {"-degree", "1|2", "The degree of the finite elements", all, "1"},
};

constexpr OptionSpec physics[] = {
    {"-diffusivity", "VALUE", "k/c: a number or a formula, a tensor's entries, or NAME=... by region", all, "1"},
    {"-conductivity", "VALUE", "k, in place of the diffusivity", all},
    {"-capacity", "VALUE", "c, the heat capacity per volume", all, "1"},
    {"-velocity", "VX[,VY[,VZ]]", "The flow that carries the state", from_log},
    {"-decay", "RATE", "The rate of first-order decay", all, "0"},
    {"-source", "VALUE", "A steady source per volume", all},
    {"-dirichlet", "[NAME=]U,...", "Fixed boundary values; what has no condition is held at 0", all},
    {"-insulated", "NAME,...", "Boundaries that nothing crosses; all for the rest of the outside", all},
    {"-flux", "[NAME=]Q,...", "A steady inflow per area of boundary", all},
    {"-robin", "[NAME=]H,...", "Transfer coefficients: the inflow is H (ambient - u)", all},
    {"-ambient", "[NAME=]U,...", "The value beyond the Robin boundaries, if not 0", all},
};

constexpr OptionSpec matrix_model[] = {
    {"-system", "FILE.mat", "A MATLAB file with A, C and, optionally, E and B", from_log},
    {"-system_a", "FILE", "The matrix A of E x' = A x", from_log},
    {"-system_c", "FILE", "The output matrix C, a row for each sensor", from_log},
    {"-system_e", "FILE", "The matrix E, if it is not the identity", from_log},
    {"-system_b", "FILE", "The input matrix B, for the spin-up prior", from_log},
};

constexpr OptionSpec saved_model[] = {
    {"-model", "FILE", "A model.h5 written by reduce", infer},
};

constexpr OptionSpec sensor_log[] = {
    {"-sensors", "FILE", "Sensor positions: name,x[,y[,z]][,std]", from_log & ~design},
    {"-data", "FILE[,FILE...]", "Readings: a time column and a column for each sensor", from_log},
    {"-times", "FIRST:STEP:LAST", "The reading times, when there is no -data", from_log},
    {"-start", "TIME", "The moment of the initial state, as a number or a timestamp like the log's", from_log},
    {"-date_order", "dmy|mdy", "How to read a date such as 01/02/2024", from_log},
    {"-time_unit", "ms|s|min|h|d", "The model's unit of time, to which a log's times are converted", from_log},
};

constexpr OptionSpec whole_field[] = {
    {"-field", "FILE", "The field at the nodes of the mesh: x[,y[,z]],value", infer},
    {"-time", "T", "The time at which the field is seen", from_field},
    {"-credibility", "P", "The probability of the credible intervals", infer, "0.95"},
    {"-noise_levels", "B[,B...]", "The noise scales to study", consistency, "1e-2,1e-3,1e-4,1e-5,1e-6,1e-7,1e-8"},
    {"-truth_source", "FORMULA", "The w of the truth exp(-T kappa A) w", consistency},
    {"-prior_constant", "C", "The C of R^2 = C B; by default the least that the theorem allows", consistency},
};

constexpr OptionSpec noise[] = {
    {"-noise_type", "gaussian|laplace", "The distribution of the noise", from_field | reduce, "gaussian"},
    {"-noise_std", "S[,S...]", "A log's noise: one standard deviation, or one for each sensor", from_log},
    {"-noise_covariance", "FILE", "A log's noise, correlated between the sensors", from_log},
    {"-fit", "", "gaussian: find the log's noise level and prior scale of greatest evidence", infer, "false"},
    {"-effective_samples", "N", "laplace: the least number of effective samples for a log", infer, "1000"},
    {"-max_sweeps", "N", "laplace: the length at which chains that have not mixed are given up", infer, "100000"},
    {"-noise_scale", "B", "A field's noise: mode k has variance B^2 alpha_k^-BETA", infer | simulate},
    {"-noise_exponent", "BETA", "The exponent of a field's noise", from_field},
};

constexpr OptionSpec prior[] = {
    {"-prior_type", "power|matern|spinup|matrix|factor|ensemble", "The prior covariance; power on a mesh", with_prior},
    {"-prior_scale", "R", "power: the covariance is R^2 A^-TAU", with_prior},
    {"-prior_exponent", "TAU", "power: the exponent, above half the dimension", with_prior, "2"},
    {"-prior_std", "S", "matern: the pointwise standard deviation", from_log},
    {"-prior_length", "L", "matern: the correlation length", from_log},
    {"-prior_input", "system|identity", "spinup: the input matrix that white noise drives", from_log},
    {"-prior_file", "FILE", "matrix, factor, ensemble: the covariance, a factor of it, or states", from_log},
    {"-prior_mean", "VALUE", "The prior mean: a number, a formula or a file; by default the steady state", with_prior},
    {"-prior_repair", "", "Enlarge a prior that is not compatible with the dynamics until it is", from_log, "false"},
};

constexpr OptionSpec method[] = {
    {"-method", "olr|olru|btq|bth|tlbt|pdbt", "The low-rank update or balanced truncation", infer | reduce, "olr"},
    {"-rank", "R", "The rank to keep; without it, -tol sets the rank", infer | reduce | compare},
    {"-tol", "TOL", "The error allowed, in posterior standard deviations", all, "1e-3"},
    {"-propagator", "auto|ts|krylov|modal|dense", "How the state is carried through time", from_log, "auto"},
    {"-pencil", "factored|shell", "Balance small factors by SVD, or shell matrices of the full size by EPS", infer | reduce, "factored"},
    {"-memory", "GB", "The memory that the run may use on each node; otherwise what is free", all},
};

constexpr OptionSpec eigenpairs[] = {
    {"-modes", "K", "The number of eigenpairs; for a field, -tol sets it", modes | infer},
    {"-basis", "FILE", "A modes.h5 of the same model, to start from", modes | from_field},
    {"-save_basis", "", "Write the eigenbasis to modes.h5", modes | from_field},
};

constexpr OptionSpec placement[] = {
    {"-candidates", "FILE", "The positions to choose from: name,x[,y[,z]][,std]", design},
    {"-count", "N", "The number of sensors to place", design},
};

constexpr OptionSpec results[] = {
    {"-out", "DIR", "The folder for the results", all, "out"},
    {"-checkpoint", "auto|always|never", "When to save stages in -out, from which a killed run resumes; auto: in long runs", all, "auto"},
    {"-format", "vtu|xdmf", "Fields as one VTK file, or as XDMF with parallel HDF5", infer | simulate | modes, "vtu"},
    {"-probes", "FILE", "Points at which to report the posterior: name,x[,y[,z]]", infer | reduce | simulate},
    {"-forecast", "FIRST:STEP:LAST", "Later times at which to report the state; a list of times serves too", infer},
    {"-truth", "VALUE", "The initial state to simulate from: a number, a formula or a file", simulate},
    {"-samples", "N", "The number of random draws", infer | consistency},
    {"-seed", "N", "The seed of all random draws", all, "0"},
    {"-variance", "auto|none", "none skips the variance at the nodes", infer | reduce, "auto"},
};
// clang-format on

constexpr OptionGroup groups[] = {
    {"Mesh model", mesh_model},
    {"Physics on a mesh", physics},
    {"Matrix model", matrix_model},
    {"Saved model", saved_model},
    {"Sensor log", sensor_log},
    {"Whole field", whole_field},
    {"Noise", noise},
    {"Prior", prior},
    {"Method", method},
    {"Eigenpairs", eigenpairs},
    {"Sensor placement", placement},
    {"Results", results},
};

}  // namespace option_rows

std::span<const OptionGroup> option_groups() { return option_rows::groups; }

const OptionSpec* find_option(std::string_view name) {
  for (const OptionGroup& group : option_groups()) {
    for (const OptionSpec& option : group.options) {
      if (option.name == name) return &option;
    }
  }
  return nullptr;
}

}  // namespace backcast
