#pragma once

#include "backcast/storage/matrix_file.hpp"

// What the readers of the matrix formats share.
namespace backcast {

using Entry = Eigen::Triplet<double, PetscInt>;

/// Refuses sizes that are not positive, or that the index type or the memory cannot hold. They
/// are doubles so that no header can overflow them.
void require_matrix_fits(const std::string& what, double rows, double columns, double entries,
                         bool sparse);

/// Entries at the same place add up.
StoredMatrix from_entries(Eigen::Index rows, Eigen::Index columns,
                          const std::vector<Entry>& entries);

constexpr std::size_t matlab_header_size = 128;

/// Whether every size in the file fits, and every checksum is right.
bool is_sound_matlab_v5(const std::filesystem::path& path);

StoredMatrix read_matlab(const std::filesystem::path& path, const std::string& variable,
                         bool any_if_alone);
StoredMatrix read_matrix_market(const std::filesystem::path& path);
StoredMatrix read_plain_matrix(const std::filesystem::path& path);

bool is_petsc_binary(std::string_view start);
StoredMatrix read_petsc_binary(const std::filesystem::path& path);

}  // namespace backcast
